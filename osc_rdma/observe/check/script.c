#include "observe/check/script.h"

#include <stdio.h>
#include <string.h>

/* CPython's stable interface, from 3.9 on. In any other program these are null. */
#define PYTHON __attribute__((weak, visibility("default")))
PYTHON int Py_IsInitialized(void);
PYTHON void *PyGILState_GetThisThreadState(void);
PYTHON int PyGILState_Ensure(void);
PYTHON void PyGILState_Release(int state);
PYTHON void *PyEval_GetFrame(void);
PYTHON void *PyFrame_GetCode(void *frame);
PYTHON int PyFrame_GetLineNumber(void *frame);
PYTHON void *PyObject_GetAttrString(void *object, const char *name);
PYTHON void *PyUnicode_EncodeFSDefault(void *text);
PYTHON char *PyBytes_AsString(void *bytes);
PYTHON void Py_DecRef(void *object);

static _Thread_local char place[RX_SCRIPT_BYTES];

/* The caller drops the reference. */
static void *attribute_as_bytes(void *code, const char *name)
{
    void *text = PyObject_GetAttrString(code, name);
    void *bytes = text ? PyUnicode_EncodeFSDefault(text) : NULL;
    Py_DecRef(text);
    return bytes;
}

static void describe(void *frame)
{
    void *code = PyFrame_GetCode(frame);
    void *file = attribute_as_bytes(code, "co_filename");
    void *function = attribute_as_bytes(code, "co_name");
    if (file && function)
        (void)snprintf(place, sizeof place, "%.80s:%d (%.60s)", basename(PyBytes_AsString(file)),
                       PyFrame_GetLineNumber(frame), PyBytes_AsString(function));
    Py_DecRef(function);
    Py_DecRef(file);
    Py_DecRef(code);
}

void rx_script_locate(void)
{
    if (!PyFrame_GetCode)
        return;
    *place = '\0';
    if (!Py_IsInitialized() || !PyGILState_GetThisThreadState())
        return;
    int state = PyGILState_Ensure();
    void *frame = PyEval_GetFrame();
    if (frame)
        describe(frame);
    PyGILState_Release(state);
}

const char *rx_script_place(void)
{
    return PyFrame_GetCode ? place : "";
}
