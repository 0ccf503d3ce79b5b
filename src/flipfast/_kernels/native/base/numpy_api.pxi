# Declares NumPy's C API. The CLI runs without importing NumPy, so call PyArray_ImportNumPyAPI before any API call.

from cpython.ref cimport Py_INCREF


cdef extern from * nogil:
    """
    #define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
    #define NPY_TARGET_VERSION NPY_2_0_API_VERSION
    #include "numpy/ndarrayobject.h"
    """
    ctypedef Py_ssize_t npy_intp
    ctypedef struct PyArrayObject
    ctypedef struct PyArray_Descr

    void** PyArray_API
    int PyArray_ImportNumPyAPI() except -1
    bint PyArray_Check(object item)
    void* PyArray_DATA(PyArrayObject* array)
    npy_intp PyArray_NBYTES(PyArrayObject* array)
    npy_intp PyArray_ITEMSIZE(PyArrayObject* array)
    npy_intp PyArray_STRIDE(PyArrayObject* array, int axis)
    bint PyArray_ISSIGNED(PyArrayObject* array)
    bint PyArray_ISWRITEABLE(PyArrayObject* array)
    PyArray_Descr* PyArray_DESCR(PyArrayObject* array)
    int PyArray_NDIM(PyArrayObject* array)
    npy_intp PyArray_DIM(PyArrayObject* array, int axis)
    bint PyArray_IS_C_CONTIGUOUS(PyArrayObject* array)
    object PyArray_Empty(int ndim, npy_intp* shape, PyArray_Descr* stolen_dtype, bint fortran_order)


cdef object allocate_array(npy_intp length, dtype):
    """Return an uninitialised 1-D array of `length` items. PyArray_Empty steals a reference to `dtype`."""
    Py_INCREF(dtype)
    return PyArray_Empty(1, &length, <PyArray_Descr*>dtype, False)


cdef PyArrayObject* as_array(item) except NULL:
    PyArray_ImportNumPyAPI()
    if not PyArray_Check(item):
        raise TypeError(f"expected a NumPy array, not {type(item).__name__}")
    return <PyArrayObject*>item
