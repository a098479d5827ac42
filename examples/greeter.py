"""Greets people by name, and learns a stranger's: python examples/greeter.py CAMERA_NUMBER|VIDEO"""

import sys

import cv2

import facespan

camera = cv2.VideoCapture(int(sys.argv[1]) if sys.argv[1].isdecimal() else sys.argv[1])
if not camera.isOpened():
    sys.exit(f"cannot open {sys.argv[1]}")
with facespan.Recognizer() as recognizer:
    head, met = recognizer.head(in_background=False), set()
    while (frame := camera.read()[1]) is not None:
        report = head.see(frame, camera.get(cv2.CAP_PROP_POS_MSEC) / 1000)
        for event in report.events:
            if isinstance(event, facespan.Identified):
                print(f"Hello, {event.name}!")
            elif isinstance(event, facespan.NotEnrolled):
                print(f"Sorry, {event.enrolment.message}.")
        if (face := report.primary) and face.reason == "unknown" and face.id not in met:
            met.add(face.id)
            if name := input("Hello! What is your name? ").strip():
                head.enroll(face.id, name)
