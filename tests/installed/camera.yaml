%YAML 1.1
---
"Rig":
  model: "rig camera"
  frames: {path: "/srv/frames/"}
  supported_formats:
    - {width: 640, height: 480, frame_rates: [30]}
