"""What Osadchy, Jacobs and Ramamoorthi (2003) published, to stand beside our results."""

PUBLISHED_TABLE_1 = {
    "lambertian_specular": {"frontal": 100, "side": 95},
    "lambertian": {"frontal": 98, "side": 94},
    "subspace9": {"frontal": 76, "side": 79},
    "gradient": {"frontal": 43, "side": 32},
    "correlation": {"frontal": 52, "side": 30},
}
"""Per cent recognised, by method and protocol, in the paper's order: 21 pots, 63 queries each."""

PUBLISHED_GLASS = {"queries": 9, "correct": 9}
"""Section 4.1: nine glasses in groups of like shape, lit from the side."""
