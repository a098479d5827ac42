"""The far end of a serial link, on a pseudo-terminal."""

import os
import pty
import select
import termios
import tty

from firmware_host.links.codec import Decoder, Message, encode


class Controller:
    """Reachable at `path`, a symbolic link like those in /dev/serial/by-id."""

    def __init__(self, path):
        self.path = str(path)
        self._link, self._decoder, self._messages = path, Decoder(), []
        self.plug_in()

    def plug_in(self):
        self._near, self._far = pty.openpty()
        tty.setraw(self._far)
        self._link.symlink_to(os.ttyname(self._far))

    def unplug(self):
        self._link.unlink()
        os.close(self._near)
        os.close(self._far)

    def stall(self, stalled=True):
        termios.tcflow(self._far, termios.TCOOFF if stalled else termios.TCOON)

    def say(self, kind, sequence, *fields):
        os.write(self._near, encode(Message(kind, sequence, tuple(map(str, fields)))))

    def messages(self):
        """All that have arrived so far."""
        while select.select([self._near], [], [], 0.02)[0]:
            self._messages += self._decoder.feed(os.read(self._near, 4096))
        return self._messages

    def verdicts(self):
        """The same as (kind, name), with no name as None."""
        return [(m.kind, (m.fields[4] or None) if m.fields else None) for m in self.messages()]
