// What depends on your robot.
#pragma once
#include <Arduino.h>

const uint32_t BAUD = 115200;
const int16_t LONGEST_LINE_IN = 384, LONGEST_LINE_OUT = 128;  // in bytes

const uint8_t PAN_PIN = 9, TILT_PIN = 10;
const uint8_t CAMERA = 1;  // the one on the head
const uint8_t REPORT_HZ = 20;

// Angles are in tenths of a degree, as on the wire: to the right and upwards from straight ahead.
const int16_t PAN_REACH = 800, TILT_REACH = 450;
const int16_t CLOSE_ENOUGH = 10;  // the head rests while the face is this near to the middle

const int16_t CENTRE_US = 1500;
// Pulse width for each degree. Change the sign if a servo turns away from the face.
const int8_t PAN_US_PER_DEGREE = 10, TILT_US_PER_DEGREE = 10;

// How far the head runs behind its pulses, plus any delay in the camera before a frame is stamped.
const uint16_t LAG_MS = 100;
// Each report moves the goal this share of the way, which evens out errors in the lag and the lens.
const uint8_t TRUST_PERCENT = 60;
// Each pulse goes this share of the way that is left. Lower it if the head overshoots.
const uint8_t EASING_PERCENT = 7;
