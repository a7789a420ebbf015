$defs:
  AlignmentSettings:
    additionalProperties: false
    properties:
      shortlist:
        default: 8
        title: Shortlist
        type: integer
      refine:
        default: true
        title: Refine
        type: boolean
      cues:
        default:
        - outline
        - edges
        - colour
        - shading
        items:
          type: string
        title: Cues
        type: array
    title: AlignmentSettings
    type: object
  Paper:
    additionalProperties: false
    description: The datasets of the papers' experiments. Each defaults to the embedded
      one of its name.
    properties:
      pottery:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        description: Opaque objects with references, for Table 1 and figures 2, 4
          and 5.
        title: Pottery
      glassware:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        description: Glasses, for the glass experiment and figure 3.
        title: Glassware
      ball:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        description: Its first object and that object's photos serve for the noise
          trials and the point lights.
        title: Ball
      shaker:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        description: Likewise, for the correct model against the uniform one.
        title: Shaker
      trials:
        default: 30
        description: The number of noise trials.
        minimum: 2
        title: Trials
        type: integer
    title: Paper
    type: object
additionalProperties: false
properties:
  datasets:
    default: []
    description: 'Dataset folders. Empty: the embedded demo.'
    items:
      format: path
      type: string
    title: Datasets
    type: array
  results:
    default: results
    description: Where everything is written.
    format: path
    title: Results
    type: string
  methods:
    default: []
    description: 'Names, or module:Class. Empty: all that suit the material, except
      harmonic_delta.'
    items:
      type: string
    title: Methods
    type: array
  resolution:
    default: 128
    description: The working grid's long side, in pixels.
    maximum: 1024
    minimum: 16
    title: Resolution
    type: integer
  order:
    default: 8
    description: The harmonic order of the 2005 methods.
    maximum: 16
    minimum: 1
    title: Order
    type: integer
  solver:
    default: native
    description: The semidefinite solver.
    enum:
    - native
    - cvxpy
    title: Solver
    type: string
  top:
    default: 5
    description: How many objects are ranked exactly for each photo.
    maximum: 100
    minimum: 2
    title: Top
    type: integer
  evidence:
    default: 1
    description: How many of those have their lighting, highlights and residual stored.
    maximum: 100
    minimum: 0
    title: Evidence
    type: integer
  batch_size:
    default: 512
    description: The most photos in one job.
    maximum: 4096
    minimum: 1
    title: Batch Size
    type: integer
  block_size:
    default: 128
    description: The most objects in one job.
    maximum: 256
    minimum: 1
    title: Block Size
    type: integer
  alignment:
    $ref: '#/$defs/AlignmentSettings'
    default:
      shortlist: 8
      refine: true
      cues:
      - outline
      - edges
      - colour
      - shading
    description: The pose search, for every registration but rig.
  segmenter:
    default: facebook/sam2.1-hiera-tiny
    description: 'SAM 2 weights for photos without a mask: a name on Hugging Face,
      a folder, or none.'
    title: Segmenter
    type: string
  compare:
    default: []
    description: Other systems' results files in BOP's format, to be scored in the
      same table.
    items:
      format: path
      type: string
    title: Compare
    type: array
  settings:
    additionalProperties:
      anyOf:
      - additionalProperties: true
        type: object
      - type: 'null'
    default: {}
    description: Each method's own settings, under its name. A list of values is a
      sweep.
    title: Settings
    type: object
  paper:
    $ref: '#/$defs/Paper'
    default:
      pottery: null
      glassware: null
      ball: null
      shaker: null
      trials: 30
    description: The papers' experiments.
title: Config
type: object
