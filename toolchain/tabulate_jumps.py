#!/usr/bin/env python3
"""Writes include/fermisim/xorwow_jumps.inc, the polynomials with which cuRAND skips ahead.

A step of the xorshift generator is a linear map T of 160 bits, and so a root of its characteristic
polynomial p over GF(2). T^n is then r(T), where r is x^n modulo p: a sum of the first 160 powers.
A polynomial is an integer here, with the coefficient of x^i in bit i.
"""

from pathlib import Path

BITS = 160
WORD = 0xFFFFFFFF
SEQUENCE_BITS = 67  # Sequences start 2^67 steps apart.
DIGIT_BITS = 7
DIGITS = 3


def lowest_bits(count: int) -> list[int]:
    """The lowest bit of so many words of the generator."""
    words = [1, 2, 3, 4, 5]
    while len(words) < count:
        mixed = words[-5] ^ words[-5] >> 2
        words.append((words[-1] ^ words[-1] << 4 ^ mixed ^ mixed << 1) & WORD)
    return [word & 1 for word in words]


def characteristic_polynomial() -> int:
    """The shortest recurrence of the generator's bits, by Berlekamp and Massey's method."""
    taps, earlier_taps, length, history = 1, 1, 0, 0
    for n, bit in enumerate(lowest_bits(2 * BITS)):
        history = history << 1 | bit
        earlier_taps <<= 1
        if (taps & history).bit_count() % 2:
            mended = taps ^ earlier_taps
            if 2 * length <= n:
                earlier_taps, length = taps, n + 1 - length
            taps = mended
    assert length == BITS
    return int(f"{taps:0{BITS + 1}b}"[::-1], 2)


def jump(steps: int, modulus: int) -> int:
    """x^steps modulo `modulus`."""
    power = 1
    for digit in f"{steps:b}":
        # Over GF(2), squaring puts a zero between each two coefficients.
        power = int("0".join(f"{power:b}"), 2) << int(digit)
        while power.bit_length() > BITS:
            power ^= modulus << (power.bit_length() - BITS - 1)
    return power


def main() -> None:
    modulus = characteristic_polynomial()
    parts = {"2^i steps": [1 << i for i in range(SEQUENCE_BITS + 64)]}
    for place in range(DIGITS):
        unit, most = 1 << DIGIT_BITS * place, (1 << DIGIT_BITS) - 1
        parts[f"1 to {most} times {unit} sequences"] = [
            digit * unit << SEQUENCE_BITS for digit in range(1, most + 1)
        ]
    lines = ["/* Written by toolchain/tabulate_jumps.py. */"]
    for title, distances in parts.items():
        lines.append(f"/* {title} */")
        for steps in distances:
            polynomial = jump(steps, modulus)
            words = (f"0x{polynomial >> shift & WORD:08x}" for shift in range(0, BITS, 32))
            lines.append("{" + ", ".join(words) + "},")
    table = Path(__file__).parent / "include/fermisim/xorwow_jumps.inc"
    table.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
