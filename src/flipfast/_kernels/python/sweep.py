"""Dynamic programming over a trellis, one mask at a time. ../native/search/sweep.pxi documents the algorithm."""

from ..._linalg.outputs import Output
from ..._types import Array
from ..plans import Stage, TracebackLimits, TracebackStatus, TrellisPlan


class SweepKernel:
    def __init__(self, trellis: TrellisPlan) -> None:
        self._trellis = trellis
        self._stages = list(trellis.iter_stages(lane_count=1))

    def minimize_masks(self, masks: Array, results: Array, output: Output, limits: TracebackLimits) -> list[int]:
        return [
            row
            for row, mask in enumerate(masks)
            if self.sweep_forward(mask, output).trace_paths(results[row], 0, limits) is not TracebackStatus.COMPLETE
        ]

    def sweep_forward(self, mask: Array, output: Output) -> "Traceback":
        import numpy as np

        trellis = self._trellis
        table = np.zeros(1, np.int32)
        stage_records = []
        for stage in self._stages:
            buttons, radix, outer, inner, _, costs = stage
            code = int(mask[buttons] @ trellis.place_values[: len(buttons)])
            codes = trellis.code_sums[code, outer[:, 1]]
            candidates = table.take(outer[:, :1] + inner[:, 0])
            candidates += costs[trellis.code_sums[:, inner[:, 1]], 0].astype(np.int32)[codes]
            candidates_by_choice = np.ascontiguousarray(candidates.reshape(-1, radix).T)
            table = candidates_by_choice.min(axis=0)
            stage_records.append((stage, codes, np.packbits(candidates_by_choice == table, axis=1, bitorder="little")))
        return Traceback(trellis, stage_records, output)


class Traceback:
    """Each of `stage_records` holds a stage, the codes of the mask plus each outer choice, and the packed tie bits."""

    def __init__(self, trellis: TrellisPlan, stage_records: list[tuple[Stage, Array, Array]], output: Output) -> None:
        self._trellis = trellis
        self._records = stage_records
        self._output = output

    def trace_paths(self, result: Array, zero_prefix: int, limits: TracebackLimits) -> TracebackStatus:
        """Fill `result` by tracing the minimum-cost paths from the last stage to the first.

        `paths` maps each table entry to the smallest partial mask of the stages traced so far, one byte per digit.
        """
        trellis = self._trellis
        button_count = len(result)
        paths = {0: 0}
        path_count = 0
        directions = [0] * button_count
        code_digits = trellis.code_digits.tolist()
        digit_directions = trellis.costs.move_directions
        for (buttons, radix, outer, inner, _, _), codes, ties in reversed(self._records):
            path_count += len(paths)
            if path_count > limits.max_total_paths or len(paths) * radix > limits.max_stage_paths:
                return TracebackStatus.LIMIT_EXCEEDED
            extended_paths: dict[int, int] = {}
            for entry, path in paths.items():
                tied_choices = [choice for choice in range(radix) if (ties[choice, entry // 8] >> (entry % 8)) & 1]
                for choice in tied_choices[:1] if self._output is Output.FLIPS else tied_choices:
                    outer_index, inner_index = divmod(entry * radix + choice, len(inner))
                    extended_path = path
                    digits = code_digits[trellis.code_sums[codes[outer_index], inner[inner_index, 1]]]
                    for button, digit in zip(buttons, digits, strict=False):
                        extended_path |= digit << (8 * (button_count - 1 - button))
                        directions[button] |= digit_directions[digit]
                    if extended_path.bit_length() <= 8 * (button_count - zero_prefix):
                        old_entry = int(outer[outer_index, 0] + inner[inner_index, 0])
                        extended_paths[old_entry] = min(extended_path, extended_paths.get(old_entry, extended_path))
            if not (paths := extended_paths):
                return TracebackStatus.NO_PATH
        if self._output is Output.MOVES:
            result[:] = [trellis.costs.move_digits[direction] for direction in directions]
        else:
            result[:] = list(paths[0].to_bytes(button_count))
        return TracebackStatus.COMPLETE
