"""A Python program whose stacks are known. Each line of its input names a function to call, and gets "done".

touch() makes one page fault for each page, on a line of its own, so samples of those are exact.
"""
import asyncio
import mmap
import os
import sys
import threading
import time

PAGES = 50


def touch():
    with mmap.mmap(-1, PAGES * mmap.PAGESIZE) as memory:
        for page in range(PAGES):
            memory.write_byte(1)  # the fault
            memory.seek(page * mmap.PAGESIZE + mmap.PAGESIZE)


class Shape:
    def __init__(self):
        touch()


def method():
    Shape()


def key(item):
    touch()
    return item


def callback():
    sorted([1], key=key)


def producer():
    touch()
    yield


def generator():
    for _ in producer():
        pass


async def inner():
    await asyncio.sleep(0)
    touch()


async def outer():
    await inner()


def coroutine():
    asyncio.run(outer())


def größe_数():
    touch()


def recurse(depth=300):
    return recurse(depth - 1) if depth else touch()


def too_deep():
    sys.setrecursionlimit(10000)
    recurse(1500)


def threads():
    """All are alive at once."""
    barrier = threading.Barrier(100)
    started = [threading.Thread(target=lambda: barrier.wait() + (touch() or 0)) for _ in range(barrier.parties)]
    for thread in started:
        thread.start()
    for thread in started:
        thread.join()


def generated():
    """Each function is freed before the next is made, and takes its place in memory."""
    for number in range(100, 200):
        names = {"touch": touch}
        exec(compile(f"def made{number}(): touch()", f"file{number}", "exec"), names)
        names.pop(f"made{number}")()


def files():
    """The same, for files whose names differ only at their start."""
    for number in range(100, 120):
        exec(compile("\n" * (number % 2) + "touch()", f"file{number}/of/a/long/path/known_frames.py", "exec"))


def fork():
    """The child takes over the input."""
    if os.fork():
        os.wait()
        sys.exit()


def spin(turns):
    total = 0
    for turn in range(turns):
        total += turn
    return total


def left(turns):
    return spin(turns)


def right(turns):
    return spin(turns)


def three():
    left(500), left(500), left(500)


def one():
    right(500)


def split():
    """Its callees change every few tens of microseconds."""
    end = time.process_time() + 1
    while time.process_time() < end:
        for _ in range(100):
            three(), one()


def steady():
    end = time.process_time() + 1
    while time.process_time() < end:
        left(100000)


def warm():
    """Makes faults, and takes a few milliseconds."""
    bytes(bytearray(1 << 16)), mmap.mmap(-1, 4096).write_byte(1), sum(range(200000))


def warm_child():
    warm()


def nap():
    time.sleep(0.3)


def listen():
    for line in sys.stdin:
        globals().get(line.strip(), int)()
        print("done", flush=True)


listen()
