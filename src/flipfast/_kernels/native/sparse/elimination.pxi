# Solves a subproblem by bucket elimination: fills the tables of a plan, and traces the optimal masks back.
#
# A node is a table entry that lies on an optimal mask. Its edges are the choices that attain its minimum.
# The traceback lists the nodes from the last step to the first. For the tie rule, each node then keeps the edge with
# the smallest partial mask, from the first step to the last. This choice is exact because the inputs of a step share no
# button with each other or with later steps.

cdef enum:
    MAX_EDGES = 1 << 23
    OPERATIONS_PER_EDGE = 8

cdef struct TraceNode:
    i32 index, edge  # `edge` is the node's first edge until `choose_smallest_edges` sets the chosen edge.

cdef struct TraceEdge:
    # A node of the source step. Until `create_nodes` runs, `source` and `choice` hold table indices instead of nodes.
    i32 source
    i32 choice  # The button's digit, or a node of the joined step.

cdef struct StepTrace:
    i32 first_node, node_count, edge_stop

cdef struct EdgePair:
    i32 step, first, second

cdef u32 UNREACHABLE = 1u << 31  # The maximum table entry. Any entry plus a cost below this limit fits in 32 bits.


cdef inline i32 add_indices(i32 index, i32 other, i32 factor, i32 modulus) noexcept nogil:
    """Return `index + factor * other`, computed digit by digit in base `modulus` without carries."""
    cdef i32 stride = 1
    cdef i32 total = 0
    if modulus == 2:
        return index ^ (other if factor else 0)
    while other:
        total += stride * REMAINDERS[modulus][index % modulus + factor * (other % modulus)]
        index //= modulus
        other //= modulus
        stride *= modulus
    return total + stride * index


@cython.final
cdef class BucketElimination:
    cdef list buffers
    cdef Subproblem problem
    cdef OperationCounter counter
    cdef EliminationPlan plan
    cdef GrowableBuffer table_buffer, index_buffer, node_buffer, edge_buffer
    cdef u32* tables
    cdef i32* effects  # For each entry of a joined table, its index in the new table.
    cdef i32* scratch  # One item for each entry of any table.
    cdef TraceNode* nodes
    cdef TraceEdge* edges
    cdef i32 node_count, edge_count
    cdef StepTrace* traces
    cdef EdgePair* pair_stack

    def __init__(self, SparseSystem system, Subproblem problem, OperationCounter counter):
        cdef Py_ssize_t step_capacity = system.button_count + 2 * system.cell_count + 1
        self.problem = problem
        self.counter = counter
        self.plan = EliminationPlan(system, problem, counter)
        self.table_buffer = GrowableBuffer()
        self.index_buffer = GrowableBuffer()
        self.node_buffer = GrowableBuffer()
        self.edge_buffer = GrowableBuffer()
        self.buffers = []
        self.traces = <StepTrace*>allocate_items(self.buffers, step_capacity, sizeof(StepTrace))
        self.pair_stack = <EdgePair*>allocate_items(self.buffers, step_capacity, sizeof(EdgePair))

    cdef void release_memory(self) noexcept:
        self.table_buffer.release_memory()
        self.index_buffer.release_memory()
        self.node_buffer.release_memory()
        self.edge_buffer.release_memory()

    cdef int solve_subproblem(self, int output) except -1 nogil:
        """Run the current plan, and return a SparseStatus."""
        if self.plan.work > self.counter.limit - self.counter.count or self.plan.work == INFINITE:
            return SPARSE_UNFINISHED
        self.fill_tables()
        if self.problem.cost >= UNREACHABLE:
            return SPARSE_INFEASIBLE
        if not self.trace_nodes(output):
            return SPARSE_UNFINISHED
        if output == FIND_MASK and self.edge_count > self.plan.step_count - 1 and not self.choose_smallest_edges():
            return SPARSE_UNFINISHED
        self.read_digits()
        return SPARSE_SOLVED

    cdef int fill_tables(self) except -1 nogil:
        cdef const EliminationStep* steps = self.plan.steps
        cdef const EliminationStep* step
        cdef const u32* costs
        cdef i32 step_index, choice, choice_count
        cdef i32 modulus = self.problem.modulus
        self.tables = <u32*>self.table_buffer.reserve_bytes(self.plan.total_size * sizeof(u32))
        self.effects = <i32*>self.index_buffer.reserve_bytes(2 * (self.plan.max_size + MAX_MODULUS) * sizeof(i32))
        self.scratch = self.effects + self.plan.max_size + MAX_MODULUS
        self.tables[0] = 0
        self.problem.cost = 0
        for step_index in range(1, self.plan.step_count):
            step = steps + step_index
            self.counter.add_operations(OPERATIONS_PER_TABLE + step.table_size)
            if step.kind == FIX_CELL:
                self.copy_slice(step)
                self.problem.cost += self.tables[step.offset] if step.is_root else 0
                continue
            choice_count = self.list_choices(step, &costs)
            self.start_table(step, costs[0])
            for choice in range(1, choice_count):
                if costs[choice] < UNREACHABLE:
                    self.relax_table(step, self.effects[choice], costs[choice], modulus)
                self.counter.add_operations(steps[step.source_step].table_size)
            self.counter.add_operations(steps[step.source_step].table_size)
        return 0

    cdef inline i32 list_choices(self, const EliminationStep* step, const u32** costs) noexcept nogil:
        """Fill `effects` and `costs` for each digit of a button, or each entry of a joined table. Return the count."""
        cdef i32 index, digit
        cdef i32 count = 1
        cdef i32 modulus = self.problem.modulus
        cdef i32* effects = self.effects
        cdef const i32* stride
        effects[0] = 0
        if step.kind == APPLY_BUTTON:
            costs[0] = self.problem.costs + step.operand * modulus
            effects[1] = step.argument
            for digit in range(2, modulus):
                effects[digit] = add_indices(0, step.argument, digit, modulus)
            return modulus
        costs[0] = self.tables + self.plan.steps[step.operand].offset
        stride = self.plan.joined_strides + step.argument
        while count < self.plan.steps[step.operand].table_size:
            for index in range(count * (modulus - 1)):
                effects[count + index] = effects[index] + stride[0]
            count *= modulus
            stride += 1
        return count

    cdef inline void copy_slice(self, const EliminationStep* step) noexcept nogil:
        """Copy the source entries in which the digit of the cell `step.operand` equals that cell's residue."""
        cdef i32 index
        cdef i32 stride = step.argument
        cdef i32 source_stride = stride * self.problem.modulus
        cdef const u32* source = self.tables + self.plan.steps[step.source_step].offset
        cdef u32* table = self.tables + step.offset
        cdef u32* table_end = table + step.table_size
        source += self.problem.residues[step.operand] * stride
        if stride == 1:
            for index in range(step.table_size):
                table[index] = source[index * source_stride]
            return
        while table < table_end:
            for index in range(stride):
                table[index] = source[index]
            table += stride
            source += source_stride

    cdef inline void start_table(self, const EliminationStep* step, u32 cost) noexcept nogil:
        """Fill the table for choice 0, which changes no cell."""
        cdef const u32* source = self.tables + self.plan.steps[step.source_step].offset
        cdef u32* table = self.tables + step.offset
        cdef u32 unreachable = UNREACHABLE
        cdef i32 index
        cdef i32 size = step.table_size
        cdef i32 source_size = self.plan.steps[step.source_step].table_size
        for index in range(source_size):
            table[index] = min(source[index], unreachable - cost) + cost
        for index in range(source_size, size):
            table[index] = unreachable

    cdef inline void relax_table(self, const EliminationStep* step, i32 effect, u32 cost, i32 modulus) noexcept nogil:
        cdef const u32* source = self.tables + self.plan.steps[step.source_step].offset
        cdef u32* table = self.tables + step.offset
        cdef i32* new_indices = self.scratch
        cdef i32 index
        cdef i32 source_size = self.plan.steps[step.source_step].table_size
        if modulus == 2:
            for index in range(source_size):
                table[index ^ effect] = min(table[index ^ effect], source[index] + cost)
            return
        self.fill_shifted_indices(effect, source_size)
        for index in range(source_size):
            table[new_indices[index]] = min(table[new_indices[index]], source[index] + cost)

    cdef void fill_shifted_indices(self, i32 effect, i32 size) noexcept nogil:
        """Set `scratch[i]` to `add_indices(i, effect, 1)` for each i below `size`, one digit at a time."""
        cdef i32* new_indices = self.scratch
        cdef i32 index, digit, addend
        cdef i32 stride = 1
        cdef i32 modulus = self.problem.modulus
        new_indices[0] = effect - effect % size
        while stride < size:
            for digit in range(modulus - 1, -1, -1):
                addend = stride * REMAINDERS[modulus][digit + effect % modulus]
                for index in range(stride):
                    new_indices[digit * stride + index] = new_indices[index] + addend
            effect //= modulus
            stride *= modulus

    cdef int trace_nodes(self, int output) except -1 nogil:
        """Fill `nodes` and `edges`, with only one edge per step if `output` is FIND_FLIPS.

        Return False if `counter.limit` or MAX_EDGES is exceeded.
        """
        cdef const EliminationStep* step
        cdef i32 step_index, first_edge
        self.node_count = 0
        self.edge_count = 0
        for step_index in range(self.plan.step_count - 1, 0, -1):
            step = self.plan.steps + step_index
            if step.is_root:
                self.reserve_nodes(1)
                self.traces[step_index] = StepTrace(self.node_count, 1, 0)
                self.nodes[self.node_count].index = 0
                self.node_count += 1
            first_edge = self.edge_count
            if not self.trace_step(step, self.traces + step_index, output):
                return False
            self.reserve_nodes(2 * (self.edge_count - first_edge))
            self.create_nodes(step.source_step, first_edge, False)
            if step.kind == JOIN_TABLE:
                self.create_nodes(step.operand, first_edge, True)
        return True

    cdef inline int reserve_nodes(self, i32 count) except -1 nogil:
        self.nodes = <TraceNode*>self.node_buffer.reserve_bytes((self.node_count + count) * sizeof(TraceNode))
        return 0

    cdef inline int trace_step(self, const EliminationStep* step, StepTrace* trace, int output) except -1 nogil:
        """Append the edges of each node of `step`. Return False if `counter.limit` or MAX_EDGES is exceeded."""
        cdef const u32* source = self.tables + self.plan.steps[step.source_step].offset
        cdef const u32* costs = NULL
        cdef i32 node, index, choice, source_index, first_edge
        cdef i32 choice_count = 1
        cdef i32 modulus = self.problem.modulus
        cdef u64 digit_set = 0
        if step.kind != FIX_CELL:
            choice_count = self.list_choices(step, &costs)
        for node in range(trace.first_node, trace.first_node + trace.node_count):
            first_edge = self.edge_count
            self.edges = <TraceEdge*>self.edge_buffer.reserve_bytes((first_edge + choice_count) * sizeof(TraceEdge))
            self.nodes[node].edge = first_edge
            index = self.nodes[node].index
            if step.kind == FIX_CELL:
                source_index = index + (index - index % step.argument) * (modulus - 1)
                self.append_edge(source_index + self.problem.residues[step.operand] * step.argument, 0)
                continue
            for choice in range(choice_count):
                source_index = add_indices(index, self.effects[choice], modulus - 1, modulus)
                if source_index >= self.plan.steps[step.source_step].table_size:
                    continue
                if <u64>source[source_index] + costs[choice] == self.tables[step.offset + index]:
                    self.append_edge(source_index, choice)
                    digit_set |= <u64>1 << (choice % 64)
                    if output == FIND_FLIPS:
                        break
            if self.counter.add_operations(choice_count + OPERATIONS_PER_EDGE * (self.edge_count - first_edge)):
                return False
            if self.edge_count > MAX_EDGES:
                return False
        trace.edge_stop = self.edge_count
        if step.kind == APPLY_BUTTON:
            self.problem.digit_sets[step.operand] = digit_set
        return True

    cdef inline void append_edge(self, i32 source, i32 choice) noexcept nogil:
        self.edges[self.edge_count] = TraceEdge(source, choice)
        self.edge_count += 1

    cdef inline void create_nodes(self, i32 step, i32 first_edge, bint is_joined) noexcept nogil:
        """Create a node of `step` for each distinct table index in `edges[first_edge:]`, and link the edges to them."""
        cdef i32 edge
        cdef i32 first_node = self.node_count
        cdef i32* link
        cdef i32* node_of_index = self.scratch
        for edge in range(first_edge, self.edge_count):
            node_of_index[self.edges[edge].choice if is_joined else self.edges[edge].source] = -1
        for edge in range(first_edge, self.edge_count):
            link = &self.edges[edge].choice if is_joined else &self.edges[edge].source
            if node_of_index[link[0]] < 0:
                node_of_index[link[0]] = self.node_count
                self.nodes[self.node_count].index = link[0]
                self.node_count += 1
            link[0] = node_of_index[link[0]]
        self.traces[step] = StepTrace(first_node, self.node_count - first_node, 0)

    cdef int choose_smallest_edges(self) except -1 nogil:
        """Choose each node's edge with the smallest partial mask. Return False if `counter.limit` is exceeded."""
        cdef i32 step_index, node, edge, edge_stop, last_node
        for step_index in range(1, self.plan.step_count):
            last_node = self.traces[step_index].first_node + self.traces[step_index].node_count - 1
            for node in range(self.traces[step_index].first_node, last_node + 1):
                edge_stop = self.nodes[node + 1].edge if node < last_node else self.traces[step_index].edge_stop
                for edge in range(self.nodes[node].edge + 1, edge_stop):
                    if self.is_edge_smaller(step_index, edge, self.nodes[node].edge):
                        self.nodes[node].edge = edge
                    if self.counter.count > self.counter.limit:
                        return False
        return True

    cdef int is_edge_smaller(self, i32 step_index, i32 first, i32 second) except -1 nogil:
        """Return whether edge `first` has a smaller partial mask than edge `second`.

        The masks are compared at the lowest button where they differ. Nodes that both edges share are skipped.
        """
        cdef const EliminationStep* step
        cdef TraceEdge left, right
        cdef i32 depth = 1
        cdef i32 lowest_id = self.plan.steps[0].min_button_id
        cdef i64 pair_count = 0
        cdef bint is_smaller = False
        self.pair_stack[0] = EdgePair(step_index, first, second)
        while depth:
            depth -= 1
            pair_count += 1
            step = self.plan.steps + self.pair_stack[depth].step
            if step.min_button_id >= lowest_id:
                continue
            left = self.edges[self.pair_stack[depth].first]
            right = self.edges[self.pair_stack[depth].second]
            if left.source != right.source:
                depth = self.push_nodes(depth, step.source_step, left.source, right.source)
            if left.choice == right.choice:
                continue
            if step.kind == JOIN_TABLE:
                depth = self.push_nodes(depth, step.operand, left.choice, right.choice)
            elif self.problem.button_ids[step.operand] < lowest_id:
                lowest_id = self.problem.button_ids[step.operand]
                is_smaller = left.choice < right.choice
        self.counter.add_operations(OPERATIONS_PER_EDGE * pair_count)
        return is_smaller

    cdef inline i32 push_nodes(self, i32 depth, i32 step, i32 first_node, i32 second_node) noexcept nogil:
        self.pair_stack[depth] = EdgePair(step, self.nodes[first_node].edge, self.nodes[second_node].edge)
        return depth + 1

    cdef void read_digits(self) noexcept nogil:
        """Fill `problem.digits` by following the chosen edges. Overwrite each `first_node` with the visited node."""
        cdef const EliminationStep* step
        cdef TraceEdge edge
        cdef i32 step_index
        for step_index in range(self.plan.step_count - 1, 0, -1):
            step = self.plan.steps + step_index
            edge = self.edges[self.nodes[self.traces[step_index].first_node].edge]
            self.traces[step.source_step].first_node = edge.source
            if step.kind == JOIN_TABLE:
                self.traces[step.operand].first_node = edge.choice
            elif step.kind == APPLY_BUTTON:
                self.problem.digits[step.operand] = edge.choice
