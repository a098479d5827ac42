# `make` builds the sketch, and `make upload MONITOR_PORT=/dev/ttyACM0` flashes it.
# It needs Debian's arduino-mk, arduino-core-avr, gcc-avr and avr-libc.
BOARD_TAG = uno
ARDUINO_DIR = /usr/share/arduino
OBJDIR ?= build
# Debian 12's Arduino core does not compile without this name.
CXXFLAGS_STD = -std=gnu++11 -DDECIMAL_DIG=__DECIMAL_DIG__
# Arduino.mk defines this, which makes every PGM_P a deprecation warning.
CXXFLAGS_STD += -U__PROG_TYPES_COMPAT__

include $(ARDUINO_DIR)/Arduino.mk
