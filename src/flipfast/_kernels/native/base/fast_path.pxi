# Runs a call on a few boards without Python-level dispatch, which takes longer than processing a thousand boards. The
# cached `readers` and `runner` remain valid while the inputs have the types, dtypes and trailing shapes of `examples`.

def make_fast_path(examples, max_rows, readers, runner, dtypes, has_flips_output):
    PyArray_ImportNumPyAPI()
    cdef FastPath fast_path = FastPath.__new__(FastPath)
    fast_path.examples = examples
    fast_path.max_rows = max_rows
    fast_path.readers = readers
    fast_path.runner = runner
    fast_path.dtypes = dtypes
    fast_path.has_flips_output = has_flips_output
    return fast_path.run_cached_call


@cython.final
cdef class FastPath:
    cdef list examples, readers, dtypes
    cdef object runner
    cdef Py_ssize_t max_rows
    cdef bint has_flips_output

    def run_cached_call(self, tuple inputs):
        """Return the output fields for `inputs`, or None if the caller must use the general path."""
        cdef Py_ssize_t i
        cdef Py_ssize_t row_count = 0
        for i in range(len(inputs)):
            if not matches_example(inputs[i], self.examples[i]) or (i and len(inputs[i]) != row_count):
                return None
            row_count = len(inputs[i])
        if not 0 < row_count <= self.max_rows:
            return None
        cdef list sources = [self.readers[i](inputs[i]) for i in range(len(inputs))]
        cdef list fields = [allocate_array(row_count, dtype) for dtype in self.dtypes]
        if isinstance(self.runner, Kernel):
            flips = fields[0] if self.has_flips_output else None
            rejected = (<Kernel>self.runner).run(sources[0], flips, fields[len(fields) - 1])
        else:
            rejected = self.runner(sources, fields)
        return fields if rejected is None else None


cdef bint matches_example(boards, example) except -1:
    """Return whether `boards` and `example` are both lists, or arrays of one dtype and trailing shape."""
    if type(boards) is not type(example) or type(boards) is list:
        return type(boards) is type(example)
    cdef PyArrayObject* array = <PyArrayObject*>boards
    cdef PyArrayObject* example_array = <PyArrayObject*>example
    cdef int axis
    if PyArray_NDIM(array) != PyArray_NDIM(example_array):
        return False
    if PyArray_NDIM(array) != 1 and not PyArray_IS_C_CONTIGUOUS(array):
        return False
    for axis in range(1, PyArray_NDIM(array)):
        if PyArray_DIM(array, axis) != PyArray_DIM(example_array, axis):
            return False
    return PyArray_DESCR(array) == PyArray_DESCR(example_array) or boards.dtype == example.dtype
