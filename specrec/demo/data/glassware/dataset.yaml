registration: rig
material: glass
pixel_size: 0.015
