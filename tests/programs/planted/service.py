"""Spends a second of CPU time in planted_python(), and in the numpy that it calls."""
import time

import numpy


def planted_python(values):
    return numpy.sort(values)[0]


data = numpy.random.rand(100000)
end = time.process_time() + 1
while time.process_time() < end:
    planted_python(data)
print("done")
