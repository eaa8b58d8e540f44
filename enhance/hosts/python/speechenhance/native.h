/* speechenhance._native. The Python files check shapes and types, and keep threads apart. */
#pragma once

#include <Python.h>
#include <string.h>

#include "enhance.h"

extern PyType_Spec handle_spec;

/* Whether status is ENH_OK. If not, it sets the matching exception. */
[[nodiscard]] bool succeeded(EnhStatus status, const EnhError *error);
