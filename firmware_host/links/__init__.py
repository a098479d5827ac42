"""Links to controllers. docs/serial.md specifies the serial one."""
