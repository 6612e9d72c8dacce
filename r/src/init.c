// Registers the one entry point of crates/r, and goes on with a jump that savvy held back so that Rust could clean up.

#include <stdint.h>

#include <Rinternals.h>
#include <R_ext/Rdynload.h>

SEXP electio_call(SEXP call);

static SEXP native(SEXP call) {
    uintptr_t result = (uintptr_t)electio_call(call);
    SEXP value = (SEXP)(result & ~(uintptr_t)1);
    // savvy sets the lowest bit of a message, and of the token of a jump.
    if (result & 1) {
        if (TYPEOF(value) == CHARSXP) {
            PROTECT(value);
            Rf_errorcall(R_NilValue, "%s", CHAR(value));
        }
        R_ContinueUnwind(value);
    }
    return value;
}

void R_init_electio(DllInfo *dll) {
    static const R_CallMethodDef entries[] = {{"C_native", (DL_FUNC)&native, 1}, {NULL, NULL, 0}};
    R_registerRoutines(dll, NULL, entries, NULL, NULL);
    R_useDynamicSymbols(dll, FALSE);
}
