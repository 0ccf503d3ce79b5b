/* Exposes the `run_kernel` of another file as a Python function, because a ctypes call takes microseconds.
   It passes up to four machine words without validation, and the return value is to be ignored. */
#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <Python.h>
#include <numpy/ndarraytypes.h>

int run_kernel(size_t, size_t, size_t, size_t);

static size_t to_word(PyObject *item) {
    if (item == Py_None) return 0;
    if (PyLong_Check(item)) return PyLong_AsSize_t(item);
    return (size_t)(PyBytes_Check(item) ? PyBytes_AS_STRING(item) : PyArray_DATA((PyArrayObject *)item));
}

static PyObject *call_kernel(PyObject *self, PyObject *const *arguments, Py_ssize_t argument_count) {
    size_t words[4] = {0};
    for (Py_ssize_t i = 0; i < argument_count; i++) words[i] = to_word(arguments[i]);
    return PyLong_FromLong(run_kernel(words[0], words[1], words[2], words[3]));
}

PyObject *make_function(void) {
    static PyMethodDef definition = {"run_kernel", (PyCFunction)call_kernel, METH_FASTCALL};
    return PyCFunction_New(&definition, NULL);
}
