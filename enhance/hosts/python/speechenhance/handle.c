/* The type Handle: one of the library's handles, and its settings. */
#include "native.h"

typedef struct {
  PyObject head;
  Enh *enh;
  EnhSettings settings;
} Handle;

static Enh *enh_of(PyObject *self) { return ((Handle *)self)->enh; }

/* values maps names to text, to floats or to a file's bytes, which settings then borrows. */
static bool set_all(EnhSettings *settings, PyObject *values) {
  PyObject *key, *value;
  for (Py_ssize_t position = 0; PyDict_Next(values, &position, &key, &value);) {
    const char *name, *text;
    if (!PyArg_Parse(key, "s", &name))
      return false;
    EnhError error;
    EnhStatus status;
    if (PyBytes_Check(value))
      status = enh_settings_set_file(settings, name, PyBytes_AsString(value),
                                     (size_t)PyBytes_Size(value), &error);
    else if (PyFloat_Check(value))
      status = enh_settings_set_number(settings, name, PyFloat_AsDouble(value), &error);
    else if (PyArg_Parse(value, "s", &text))
      status = enh_settings_set_text(settings, name, text, &error);
    else
      return false;
    if (!succeeded(status, &error))
      return false;
  }
  return true;
}

/* The library has copied the files by now, and the borrowed bytes are about to go. */
static void keep_settings(Handle *self, const EnhSettings *settings) {
  self->settings = *settings;
  self->settings.config.model = self->settings.params.profile = nullptr;
  self->settings.config.model_size = self->settings.params.profile_size = 0;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *) {
  unsigned rate, channels;
  const char *preset;
  PyObject *values;
  if (!PyArg_ParseTuple(arguments, "IIzO!", &rate, &channels, &preset, &PyDict_Type, &values))
    return nullptr;
  EnhSettings settings;
  enh_settings_init(&settings, rate, channels);
  EnhError error;
  if ((preset && !succeeded(enh_settings_apply_preset(&settings, preset, &error), &error)) ||
      !set_all(&settings, values))
    return nullptr;

  Enh *enh;
  PyThreadState *thread = PyEval_SaveThread();
  const EnhStatus status = enh_create_from(&settings, &enh, &error);
  PyEval_RestoreThread(thread);
  Handle *self = succeeded(status, &error) ? (Handle *)PyType_GenericAlloc(type, 0) : nullptr;
  if (!self) {
    enh_destroy(enh);
    return nullptr;
  }
  self->enh = enh;
  keep_settings(self, &settings);
  return &self->head;
}

static void destroy(PyObject *self) {
  PyTypeObject *type = Py_TYPE(self);
  enh_destroy(enh_of(self));
  PyObject_Free(self);
  Py_DECREF((PyObject *)type);
}

static PyObject *update(PyObject *object, PyObject *values) {
  Handle *self = (Handle *)object;
  EnhSettings settings = self->settings;
  if (!set_all(&settings, values))
    return nullptr;
  /* New parameters rebuild tables, which a change of strength does not need. */
  /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a false difference only costs time */
  if (memcmp(&settings.params, &self->settings.params, sizeof settings.params) != 0) {
    EnhError error;
    if (!succeeded(enh_set_params(self->enh, &settings.params, &error), &error))
      return nullptr;
  }
  enh_set_controls(self->enh, &settings.controls);
  keep_settings(self, &settings);
  Py_RETURN_NONE;
}

static PyObject *use_integers(PyObject *object, PyObject *integers) {
  Handle *self = (Handle *)object;
  self->settings.config.format = Py_IsTrue(integers) ? ENH_FORMAT_S16 : ENH_FORMAT_F32;
  enh_set_format(self->enh, self->settings.config.format);
  Py_RETURN_NONE;
}

/* Overwrites a contiguous array with the output. Its input is what it holds, or else silence. */
static PyObject *fill(const Handle *self, PyObject *array, bool from_silence) {
  Py_buffer audio;
  if (PyObject_GetBuffer(array, &audio, PyBUF_WRITABLE) < 0)
    return nullptr;
  const EnhConfig *config = &self->settings.config;
  const size_t stride =
      config->channels * (config->format == ENH_FORMAT_S16 ? sizeof(int16_t) : sizeof(float));
  PyThreadState *thread = PyEval_SaveThread();
  enh_process(self->enh, from_silence ? nullptr : audio.buf, audio.buf, (size_t)audio.len / stride);
  PyEval_RestoreThread(thread);
  PyBuffer_Release(&audio);
  Py_RETURN_NONE;
}

static PyObject *process(PyObject *self, PyObject *array) {
  return fill((Handle *)self, array, false);
}

static PyObject *drain(PyObject *self, PyObject *array) {
  return fill((Handle *)self, array, true);
}

static PyObject *reset(PyObject *self, PyObject *) {
  enh_reset(enh_of(self), ENH_RESET_ALL);
  Py_RETURN_NONE;
}

static PyObject *latency(PyObject *self, PyObject *) {
  return PyLong_FromSize_t(enh_latency(enh_of(self)));
}

static PyObject *hop(PyObject *self, PyObject *) {
  return PyLong_FromSize_t(enh_hop(enh_of(self)));
}

static PyObject *bins(PyObject *self, PyObject *) {
  return PyLong_FromSize_t(enh_bins(enh_of(self)));
}

static PyObject *speech_probability(PyObject *self, PyObject *) {
  EnhLevels levels;
  enh_get_levels(enh_of(self), &levels);
  return PyFloat_FromDouble(levels.speech_probability);
}

static PyObject *profile(PyObject *self, PyObject *) {
  const size_t size = enh_save_profile(enh_of(self), nullptr, 0);
  PyObject *bytes = PyBytes_FromStringAndSize(nullptr, (Py_ssize_t)size);
  if (bytes)
    enh_save_profile(enh_of(self), PyBytes_AsString(bytes), size);
  return bytes;
}

static PyObject *gains(PyObject *self, PyObject *) {
  return PyBytes_FromStringAndSize((const char *)enh_gains(enh_of(self), 0),
                                   (Py_ssize_t)(enh_bins(enh_of(self)) * sizeof(float)));
}

static PyObject *set_noise(PyObject *self, PyObject *arguments) {
  Py_buffer power;
  if (!PyArg_ParseTuple(arguments, "y*", &power))
    return nullptr;
  const size_t count = enh_bins(enh_of(self));
  const bool valid = (size_t)power.len == count * sizeof(float) &&
                     enh_set_noise(enh_of(self), power.buf) == ENH_OK;
  PyBuffer_Release(&power);
  if (!valid)
    return PyErr_Format(PyExc_ValueError, "the noise must be %zu powers, finite and not negative",
                        count);
  Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"update", update, METH_O, nullptr},
    {"use_integers", use_integers, METH_O, nullptr},
    {"process", process, METH_O, nullptr},
    {"drain", drain, METH_O, nullptr},
    {"reset", reset, METH_NOARGS, nullptr},
    {"latency", latency, METH_NOARGS, nullptr},
    {"hop", hop, METH_NOARGS, nullptr},
    {"bins", bins, METH_NOARGS, nullptr},
    {"speech_probability", speech_probability, METH_NOARGS, nullptr},
    {"profile", profile, METH_NOARGS, nullptr},
    {"gains", gains, METH_NOARGS, nullptr},
    {"set_noise", set_noise, METH_VARARGS, nullptr},
    {},
};

static PyType_Slot slots[] = {
    {Py_tp_new, (void *)create}, {Py_tp_dealloc, (void *)destroy}, {Py_tp_methods, methods}, {}};

PyType_Spec handle_spec = {.name = "speechenhance._native.Handle",
                           .basicsize = sizeof(Handle),
                           .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE,
                           .slots = slots};
