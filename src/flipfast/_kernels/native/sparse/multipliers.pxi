# Computes Lagrange multipliers by coordinate ascent on the dual of the linear programming relaxation.
#
# Each entry of the matrix has a multiplier for each digit. The multiplier is subtracted from the cost of the entry's
# button and added to the term of the entry's cell. A button's term is its remaining (reduced) cost. A cell's term is
# the sum of its multipliers, and is defined only for digits that satisfy the cell's equation. For any multipliers, the
# minima of all terms sum to a lower bound. A sweep equalises the relative digit costs of each button and its cells.
# Exact coordinate ascent stalls below the optimum, so each minimum is smoothed with a decreasing `temperature`. All
# arithmetic is on integers, so the result is the same on every machine.

cdef enum:
    UNIT_COST = 1 << 16  # Costs are scaled so that the mean cost is at least this.
    MAX_MULTIPLIER = 1 << 26
    TEMPERATURE_COUNT = 11  # The temperature starts at a quarter of the mean cost, and is halved at each step.
    NO_ASSIGNMENT = 1 << 29  # The relative cost of a sum that a cell's buttons cannot make.


cdef inline i64 compute_soft_minimum(i64 first, i64 second, i64 temperature, i64 reciprocal) noexcept nogil:
    """Return min(first, second) - max(temperature - |first - second|, 0)^2 / (4 * temperature)."""
    cdef i64 overlap = max(temperature - (first - second if first > second else second - first), 0)
    return min(first, second) - ((overlap * overlap * reciprocal) >> 32)


@cython.final
cdef class Multipliers:
    cdef list buffers
    cdef SparseSystem system
    cdef OperationCounter counter
    cdef i64 scale, unit
    cdef i64 temperature, reciprocal
    cdef const u8* residues
    # `values` and `suffixes` have `modulus` items for each entry of `system.cells`.
    cdef i32* values
    cdef i32* suffixes  # For each sum, the minimum cost at which the cell's later entries produce that sum.
    cdef i32* prefixes  # For each cell, like `suffixes`, but over the entries before the current button.
    cdef i32* transposed_entries  # For each entry of `system.buttons`, its index in `system.cells`.
    cdef i64* cell_minima

    def __init__(self, SparseSystem system, OperationCounter counter):
        cdef Py_ssize_t item_count = <Py_ssize_t>system.entry_count * system.modulus
        cdef i64 total_cost = 0
        cdef i32 button, entry, cell
        self.system = system
        self.counter = counter
        self.buffers = []
        self.values = <i32*>allocate_items(self.buffers, item_count, sizeof(i32))
        self.suffixes = <i32*>allocate_items(self.buffers, item_count, sizeof(i32))
        self.prefixes = <i32*>allocate_items(self.buffers, system.cell_count * system.modulus, sizeof(i32))
        self.transposed_entries = <i32*>allocate_items(self.buffers, system.entry_count, sizeof(i32))
        self.cell_minima = <i64*>allocate_items(self.buffers, system.cell_count, sizeof(i64))
        cdef i32* next_entries = <i32*>allocate_items(self.buffers, system.cell_count, sizeof(i32))
        memcpy(next_entries, system.cells.starts, system.cell_count * sizeof(i32))
        for button in range(system.button_count):
            total_cost += system.button_costs[button]
            for entry in range(system.buttons.starts[button], system.buttons.starts[button + 1]):
                cell = system.buttons.entries[entry].index
                self.transposed_entries[entry] = next_entries[cell]
                next_entries[cell] += 1
        cdef i64 mean_cost = max(total_cost // system.button_count, 1)
        self.scale = (UNIT_COST + mean_cost - 1) // mean_cost
        self.unit = min(self.scale * mean_cost, MAX_MULTIPLIER >> 4)

    cdef int optimize_values(self, const u8* residues, int sweep_count) except -1 nogil:
        """Compute the multipliers and `cell_minima` of a board, with `sweep_count` sweeps at each temperature."""
        cdef i32 sweep, cell
        cdef i32 modulus = self.system.modulus
        self.residues = residues
        memset(self.values, 0, <Py_ssize_t>self.system.entry_count * modulus * sizeof(i32))
        for sweep in range(TEMPERATURE_COUNT * sweep_count):
            self.temperature = self.unit >> (2 + sweep // sweep_count)
            self.reciprocal = (1 << 30) // self.temperature
            if modulus == 2:  # The constant lets the loops over digits unroll.
                self.sweep_buttons(2)
            else:
                self.sweep_buttons(modulus)
        for cell in range(self.system.cell_count):
            self.cell_minima[cell] = self.minimize_cell(cell)
        return 0

    cdef inline int sweep_buttons(self, i32 modulus) except -1 nogil:
        cdef SparseRows cells = self.system.cells
        cdef i32 cell, button, entry
        cdef Py_ssize_t offset
        for cell in range(self.system.cell_count):
            self.clear_sums(self.prefixes + cell * modulus, modulus)
            for entry in range(cells.starts[cell + 1] - 1, cells.starts[cell] - 1, -1):
                offset = <Py_ssize_t>entry * modulus
                if entry == cells.starts[cell + 1] - 1:
                    self.clear_sums(self.suffixes + offset, modulus)
                else:
                    self.extend_sums(self.suffixes + offset, self.suffixes + offset + modulus, entry + 1, modulus)
            self.counter.add_operations((cells.starts[cell + 1] - cells.starts[cell]) * 2 * modulus * modulus)
        for button in range(self.system.button_count):
            self.update_button(button, modulus)
        return 0

    cdef inline void clear_sums(self, i32* sums, i32 modulus) noexcept nogil:
        cdef i32 total
        for total in range(modulus):
            sums[total] = NO_ASSIGNMENT if total else 0

    cdef inline void extend_sums(self, i32* extended, const i32* sums, i32 entry, i32 modulus) noexcept nogil:
        """Set `extended` to the cost of each sum over `entry` and the entries in `sums`, minus the minimum cost."""
        cdef const i32* values = self.values + <Py_ssize_t>entry * modulus
        cdef i32 total, digit, earlier_total
        cdef i32 value = self.system.cells.entries[entry].value
        cdef i64[MAX_MODULUS] costs
        cdef i64 min_cost = INFINITE
        for total in range(modulus):
            costs[total] = <i64>sums[total] + values[0]
            for digit in range(1, modulus):
                earlier_total = total ^ 1 if modulus == 2 else subtract_product(total, digit, value, modulus)
                costs[total] = compute_soft_minimum(
                    costs[total], <i64>sums[earlier_total] + values[digit], self.temperature, self.reciprocal
                )
            min_cost = min(min_cost, costs[total])
        for total in range(modulus):
            extended[total] = <i32>min(costs[total] - min_cost, NO_ASSIGNMENT)

    cdef inline int update_button(self, i32 button, i32 modulus) except -1 nogil:
        """Give the button and each of its cells an equal share of their total cost for each digit."""
        cdef SparseRows buttons = self.system.buttons
        cdef i32 entry, digit
        cdef i32 start = buttons.starts[button]
        cdef i32 stop = buttons.starts[button + 1]
        cdef i64[MAX_MODULUS] shares
        cdef i64 value
        cdef i32* marginals
        cdef i32* values
        cdef i32* prefix
        for digit in range(1, modulus):
            shares[digit] = self.scale * self.system.get_cost(button, digit)
        for entry in range(start, stop):
            marginals = self.replace_suffix_by_marginals(entry, modulus)
            for digit in range(1, modulus):
                shares[digit] += marginals[digit]
        for digit in range(1, modulus):
            shares[digit] //= stop - start + 1  # This rounds toward zero.
        for entry in range(start, stop):
            marginals = self.suffixes + <Py_ssize_t>self.transposed_entries[entry] * modulus
            values = self.values + <Py_ssize_t>self.transposed_entries[entry] * modulus
            for digit in range(1, modulus):
                value = shares[digit] - marginals[digit]
                value += (value - values[digit]) >> 1  # Over-relaxation speeds up convergence.
                values[digit] = <i32>max(min(value, MAX_MULTIPLIER), -MAX_MULTIPLIER)
            prefix = self.prefixes + buttons.entries[entry].index * modulus
            self.extend_sums(prefix, prefix, self.transposed_entries[entry], modulus)
        return self.counter.add_operations((stop - start) * 4 * modulus * modulus)

    cdef inline i32* replace_suffix_by_marginals(self, i32 entry, i32 modulus) noexcept nogil:
        """Overwrite the suffix of `entry`, an index into `system.buttons`, with its marginals, and return them.

        A digit's marginal is the minimum cost of the cell's other entries given that digit, minus the same cost given
        digit 0.
        """
        cdef SparseEntry button_entry = self.system.buttons.entries[entry]
        cdef const i32* prefix = self.prefixes + button_entry.index * modulus
        cdef i32* suffix = self.suffixes + <Py_ssize_t>self.transposed_entries[entry] * modulus
        cdef i64[MAX_MODULUS] costs
        cdef i64 cost
        cdef i64 limit = 16 * self.unit
        cdef i32 digit, total, remainder
        for digit in range(modulus):
            remainder = subtract_product(self.residues[button_entry.index], digit, button_entry.value, modulus)
            costs[digit] = <i64>prefix[0] + suffix[remainder]
            for total in range(1, modulus):
                cost = <i64>prefix[total] + suffix[remainder - total + (modulus if total > remainder else 0)]
                costs[digit] = compute_soft_minimum(costs[digit], cost, self.temperature, self.reciprocal)
        cost = costs[0]
        for digit in range(1, modulus):
            cost = min(cost, costs[digit])
        for digit in range(1, modulus):  # `limit` caps the marginal of a forced digit, which would dominate.
            suffix[digit] = <i32>(min(costs[digit] - cost, limit) - min(costs[0] - cost, limit))
        return suffix

    cdef i64 minimize_cell(self, i32 cell) noexcept nogil:
        """Return the exact minimum of the cell's term, or a value near INFINITE if its equation has no solution."""
        cdef SparseRows cells = self.system.cells
        cdef i32 entry, total, digit, earlier_total
        cdef i32 modulus = self.system.modulus
        cdef i64[MAX_MODULUS] costs
        cdef i64[MAX_MODULUS] earlier_costs
        for total in range(modulus):
            costs[total] = INFINITE if total else 0
        for entry in range(cells.starts[cell], cells.starts[cell + 1]):
            memcpy(earlier_costs, costs, modulus * sizeof(i64))
            for total in range(modulus):
                for digit in range(1, modulus):
                    earlier_total = subtract_product(total, digit, cells.entries[entry].value, modulus)
                    costs[total] = min(costs[total], earlier_costs[earlier_total] + self.get_value(entry, digit))
        return costs[self.residues[cell]]

    cdef inline i64 get_value(self, i32 cell_entry, i32 digit) noexcept nogil:
        return self.values[<Py_ssize_t>cell_entry * self.system.modulus + digit]

    cdef i64 compute_slack(self, i32 cell, const u8* mask) noexcept nogil:
        """Return the Lagrangian term of `cell` for `mask`, minus `cell_minima[cell]`."""
        cdef SparseRows cells = self.system.cells
        cdef i64 total = 0
        cdef i32 entry
        for entry in range(cells.starts[cell], cells.starts[cell + 1]):
            total += self.get_value(entry, mask[cells.entries[entry].index])
        return total - self.cell_minima[cell]

    cdef i32 reduce_costs(self, i32 button, const u8* cell_states, u32* costs) noexcept nogil:
        """Fill `costs` with the reduced costs of `button`, minus their minimum. Return the first digit of cost 0.

        The multipliers of a cell are subtracted only if `cell_states[cell]` is 0 (INACTIVE).
        """
        cdef SparseRows buttons = self.system.buttons
        cdef i64[MAX_MODULUS] reduced_costs
        cdef i32 digit, entry
        cdef i32 best_digit = 0
        for digit in range(self.system.modulus):
            reduced_costs[digit] = self.scale * self.system.get_cost(button, digit)
            for entry in range(buttons.starts[button], buttons.starts[button + 1]):
                if not cell_states[buttons.entries[entry].index]:
                    reduced_costs[digit] -= self.get_value(self.transposed_entries[entry], digit)
            if reduced_costs[digit] < reduced_costs[best_digit]:
                best_digit = digit
        for digit in range(self.system.modulus):
            costs[digit] = <u32>min(reduced_costs[digit] - reduced_costs[best_digit], UNREACHABLE)
        return best_digit
