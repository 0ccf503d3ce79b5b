"""Controls another process's console. This is a separate program because it must first detach from its own console.

The arguments are the process's id, and then `ctrl-c`, `type TEXT` or `read`.
"""

import ctypes
import msvcrt
import os
import sys
from ctypes import wintypes

KEY_EVENT = 1
CTRL_C_EVENT = 0
KEY_CODES = {"\r": 0x0D}


class KeyRecord(ctypes.Structure):
    """The Win32 INPUT_RECORD structure, with the layout of a key event."""

    _fields_ = (
        ("event", wintypes.WORD),
        ("is_down", wintypes.BOOL),
        ("repeat_count", wintypes.WORD),
        ("key", wintypes.WORD),
        ("scan_code", wintypes.WORD),
        ("character", wintypes.WCHAR),
        ("modifiers", wintypes.DWORD),
    )


def call_kernel32(function_name, *arguments):
    if not getattr(ctypes.windll.kernel32, function_name)(*arguments):
        raise ctypes.WinError()


def transfer_array(function_name, device, items, *arguments):
    """Call the kernel32 function `function_name`, which copies `items` to or from the console `device`."""
    handle = wintypes.HANDLE(msvcrt.get_osfhandle(os.open(device, os.O_RDWR)))
    call_kernel32(function_name, handle, items, len(items), *arguments, ctypes.byref(wintypes.DWORD()))


def press_ctrl_c():
    call_kernel32("SetConsoleCtrlHandler", None, True)  # This process ignores the event.
    call_kernel32("GenerateConsoleCtrlEvent", CTRL_C_EVENT, 0)


def type_text(text):
    keys = [KeyRecord(KEY_EVENT, True, 1, KEY_CODES.get(character, 0), 0, character, 0) for character in text]
    transfer_array("WriteConsoleInputW", "CONIN$", (KeyRecord * len(keys))(*keys))


def read_screen():
    screen = ctypes.create_unicode_buffer(2000)
    transfer_array("ReadConsoleOutputCharacterW", "CONOUT$", screen, 0)
    sys.stdout.buffer.write(screen.value.encode())


if __name__ == "__main__":
    _, process_id, action, *arguments = sys.argv
    ctypes.windll.kernel32.FreeConsole()
    call_kernel32("AttachConsole", int(process_id))
    {"ctrl-c": press_ctrl_c, "type": type_text, "read": read_screen}[action](*arguments)
