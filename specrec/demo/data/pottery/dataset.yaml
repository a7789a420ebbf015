registration: landmarks
material: opaque
