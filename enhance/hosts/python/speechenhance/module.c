/* The calls that take no handle. */
#include "native.h"

bool succeeded(EnhStatus status, const EnhError *error) {
  if (status != ENH_OK) {
    /* A long name is cut short in the message, perhaps inside a character. */
    PyObject *message =
        PyUnicode_DecodeUTF8(error->message, (Py_ssize_t)strlen(error->message), "replace");
    if (message)
      PyErr_SetObject(status == ENH_ERR_MEMORY ? PyExc_MemoryError : PyExc_ValueError, message);
    Py_XDECREF(message);
  }
  return status == ENH_OK;
}

static PyObject *choices_of(const EnhSettingInfo *info) {
  PyObject *choices = PyDict_New();
  for (const EnhChoice *choice = info->choices; choices && choice && choice->name; choice++) {
    PyObject *value = PyLong_FromLong(choice->value);
    if (!value || PyDict_SetItemString(choices, choice->name, value) < 0)
      Py_CLEAR(choices);
    Py_XDECREF(value);
  }
  return choices;
}

static PyObject *setting_at(PyObject *, PyObject *arguments) {
  static const char *const types[] = {[ENH_TYPE_NUMBER] = "number",
                                      [ENH_TYPE_INTEGER] = "integer",
                                      [ENH_TYPE_BOOLEAN] = "boolean",
                                      [ENH_TYPE_CHOICE] = "choice",
                                      [ENH_TYPE_FILE] = "file"};
  Py_ssize_t index;
  if (!PyArg_ParseTuple(arguments, "n", &index))
    return nullptr;
  const EnhSettingInfo *info = enh_setting_at((size_t)index);
  if (!info)
    Py_RETURN_NONE;
  return Py_BuildValue("ssssdddNN", info->name, types[info->type], info->unit, info->help,
                       info->minimum, info->maximum, info->default_value, choices_of(info),
                       PyBool_FromLong(info->scope != ENH_SCOPE_CONFIG));
}

static PyObject *preset_at(PyObject *, PyObject *arguments) {
  Py_ssize_t index;
  if (!PyArg_ParseTuple(arguments, "n", &index))
    return nullptr;
  const EnhPresetInfo *info = enh_preset_at((size_t)index);
  if (!info)
    Py_RETURN_NONE;
  return Py_BuildValue("ss", info->name, info->help);
}

static PyObject *gwsa_gain(PyObject *, PyObject *arguments) {
  double alpha, beta, eta, xi, gamma;
  if (!PyArg_ParseTuple(arguments, "ddddd", &alpha, &beta, &eta, &xi, &gamma))
    return nullptr;
  return PyFloat_FromDouble(enh_gwsa_gain(alpha, beta, eta, xi, gamma));
}

static PyObject *fit_speech_prior(PyObject *, PyObject *arguments) {
  Py_buffer speech;
  int rate;
  if (!PyArg_ParseTuple(arguments, "y*i", &speech, &rate))
    return nullptr;
  EnhParams params;
  enh_params_init(&params);
  EnhError error;
  PyThreadState *thread = PyEval_SaveThread();
  const EnhStatus status = enh_fit_speech_prior(speech.buf, (size_t)speech.len / sizeof(float),
                                                (unsigned)rate, &params, &error);
  PyEval_RestoreThread(thread);
  PyBuffer_Release(&speech);
  if (!succeeded(status, &error))
    return nullptr;
  return Py_BuildValue("dd", params.robust_level_db, params.robust_deviation_db);
}

static PyMethodDef functions[] = {
    {"setting_at", setting_at, METH_VARARGS, nullptr},
    {"preset_at", preset_at, METH_VARARGS, nullptr},
    {"gwsa_gain", gwsa_gain, METH_VARARGS, nullptr},
    {"fit_speech_prior", fit_speech_prior, METH_VARARGS, nullptr},
    {},
};

static int fill_module(PyObject *module) {
  PyObject *type = PyType_FromSpec(&handle_spec);
  const bool failed = PyModule_AddObjectRef(module, "Handle", type) < 0 ||
                      PyModule_AddStringConstant(module, "VERSION", enh_version()) < 0 ||
                      PyModule_AddIntConstant(module, "MIN_RATE", ENH_MIN_RATE) < 0 ||
                      PyModule_AddIntConstant(module, "MAX_RATE", ENH_MAX_RATE) < 0 ||
                      PyModule_AddIntConstant(module, "MAX_CHANNELS", ENH_MAX_CHANNELS) < 0 ||
                      PyModule_AddIntConstant(module, "MAX_FILE_SIZE", ENH_MAX_FILE_SIZE) < 0 ||
                      PyModule_AddIntConstant(module, "UNSET", (long)ENH_UNSET) < 0;
  Py_XDECREF(type);
  return failed ? -1 : 0;
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
  static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)fill_module}, {}};
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "speechenhance._native",
                               .m_methods = functions, .m_slots = slots};
  return PyModuleDef_Init(&module);
}
