"""Random features of a stretch of rows, with time in the lanes."""

import math

import numpy as np

from ridgeless.engine.cpu.compiling import helper, inlined
from ridgeless.engine.cpu.simd import (
    Pointer,
    Stack,
    at,
    filled,
    gather,
    if_greater,
    is_single,
    lanes,
    rows,
    scatter,
    xor_shifted,
)

FOURIER, RELU, TANH = range(3)
ACTIVATION_CODES = {"fourier": FOURIER, "relu": RELU, "tanh": TANH}

_PROJECTED, ROW_VECTORS = 3, 6
_PROJECTED_ROWS, _ACTIVATED_ROWS = rows(_PROJECTED), rows(ROW_VECTORS)

# Adding this rounds to a whole number and leaves that number in the lowest bits.
_ROUNDER = 1.5 * 2.0**52
_PI_REMAINDER = math.sin(math.pi)
# Taylor series in the square, highest first, economised to an error of 2e-17 within a quarter turn.
_SINE = (
    *(2.7314362571391336e-15, -7.643969659151149e-13, 1.6058977294131312e-10),
    *(-2.505210761674331e-08, 2.7557319219161527e-06, -0.0001984126984125497),
    *(0.008333333333333316, -0.16666666666666666, 1.0),
)
_COSINE = (
    *(4.627661323193221e-14, -1.1464688803798147e-11, 2.0876630836970232e-09),
    *(-2.7557317766913454e-07, 2.4801587292443605e-05, -0.0013888888888860702),
    *(0.04166666666666634, -0.5, 1.0),
)
# The same in float32. These interpolate at the Chebyshev points of the square, within 5e-8.
_SINGLE_ROUNDER = 1.5 * 2.0**23
_SINGLE_PI_REMAINDER = math.pi - float(np.float32(math.pi))
_SINGLE_SINE = (2.605107634e-06, -0.0001980901741, 0.008333050171, -0.1666665795, 0.9999999957)
_SINGLE_COSINE = (2.315241666e-05, -0.001385362954, 0.04166357316, -0.4999990478, 0.999999953)
_EXPM1 = tuple(1 / math.factorial(k) for k in range(13, 0, -1))
_LOG_TWO = math.log(2)
_TANH_SATURATES = 20.0


@inlined
def _polynomial(coefficients: tuple[float, ...], x: Stack) -> Stack:
    value = x * coefficients[0] + coefficients[1]
    for k in range(2, len(coefficients)):
        value = value * x + coefficients[k]
    return value


@inlined
def sine_cosine(angle: Stack) -> tuple[Stack, Stack]:
    """The sines and cosines of the angles, in their precision."""
    single = is_single(angle)
    rounder, sign_bit = (_SINGLE_ROUNDER, 31) if single else (_ROUNDER, 63)
    rounded = angle * (1 / math.pi) + rounder
    half_turns = rounded - rounder
    rest = angle - half_turns * math.pi
    rest -= half_turns * (_SINGLE_PI_REMAINDER if single else _PI_REMAINDER)
    square = rest * rest
    sine = _polynomial(_SINGLE_SINE, square) if single else _polynomial(_SINE, square)
    cosine = _polynomial(_SINGLE_COSINE, square) if single else _polynomial(_COSINE, square)
    # An odd number of half turns flips the sign bit.
    return xor_shifted(rest * sine, rounded, sign_bit), xor_shifted(cosine, rounded, sign_bit)


@inlined
def _tanh(x: Stack) -> Stack:
    x = if_greater(x, _TANH_SATURATES, _TANH_SATURATES, x)
    x = 2.0 * if_greater(x, -_TANH_SATURATES, x, -_TANH_SATURATES)
    # With the exponent's bias added, the low bits shift into place as a power of two.
    rounded = x * (1 / _LOG_TWO) + (_ROUNDER + 1023)
    rest = x - (rounded - (_ROUNDER + 1023)) * _LOG_TWO
    power = xor_shifted(0.0, rounded, 52)
    expm1 = power * (rest * _polynomial(_EXPM1, rest)) + (power - 1.0)
    return expm1 / (expm1 + 2.0)


@helper
def fill_features(
    columns: Pointer,
    length: int,
    inputs: Pointer,
    input_stride: int,
    predictors: int,
    weights: Pointer,
    units: int,
    activation: int,
) -> None:
    """Write `columns[feature][length]` from `inputs[predictor][time]`, `weights[unit][predictor]`.

    `length` is a multiple of `ROW_VECTORS` vectors. A Fourier unit makes two features.
    """
    unit_stride, last = 2 * length if activation == FOURIER else length, units - 1
    width = lanes(columns)
    for time in range(0, length, _PROJECTED * width):
        # Four units share each load of the inputs; at the end, the last unit stands in for more.
        for unit in range(0, units, 4):
            four = (unit, min(unit + 1, last), min(unit + 2, last), min(unit + 3, last))
            a = b = c = d = filled(columns, _PROJECTED, 0.0)
            for j in range(predictors):
                values = gather(at(inputs, j * input_stride + time), _PROJECTED_ROWS, width)
                a += values * weights[four[0] * predictors + j]
                b += values * weights[four[1] * predictors + j]
                c += values * weights[four[2] * predictors + j]
                d += values * weights[four[3] * predictors + j]
            for k, angle in enumerate((a, b, c, d)):
                scatter(at(columns, four[k] * unit_stride + time), _PROJECTED_ROWS, width, angle)
    for unit in range(units):
        for time in range(0, length, ROW_VECTORS * width):
            place = at(columns, unit * unit_stride + time)
            value = gather(place, _ACTIVATED_ROWS, width)
            if activation == FOURIER:
                value, cosine = sine_cosine(value)
                scatter(at(place, length), _ACTIVATED_ROWS, width, cosine)
            elif activation == RELU:
                value = if_greater(value, 0.0, value, 0.0)
            else:
                value = _tanh(value)
            scatter(place, _ACTIVATED_ROWS, width, value)
