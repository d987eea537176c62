//! `tmcoh_rs._core.records`.

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchIterator};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::records::{self, Fields};

#[pyclass(module = "tmcoh_rs._core.records")]
struct Scanner(records::Scanner);

#[pymethods]
impl Scanner {
    #[new]
    fn new(paths: Vec<String>, lists: Vec<String>, wrappers: Vec<String>, others: bool) -> Self {
        let fields = Fields::new(&paths, &lists, &wrappers, others);
        Self(records::Scanner::new(fields))
    }

    #[getter]
    fn line(&self) -> u64 {
        self.0.line()
    }

    #[getter]
    fn rows(&self) -> usize {
        self.0.rows()
    }

    #[allow(clippy::type_complexity)]
    fn scan(
        &mut self,
        py: Python<'_>,
        utf8: &[u8],
        is_last: bool,
    ) -> PyResult<(usize, Vec<(u64, String)>, bool)> {
        let text =
            std::str::from_utf8(utf8).map_err(|error| PyValueError::new_err(error.to_string()))?;
        let scanned = py.detach(|| self.0.scan(text, is_last))?;
        Ok((scanned.used, scanned.damaged, scanned.cut_off))
    }

    fn take(&mut self) -> (Rows, Vec<String>) {
        let (batch, literals) = self.0.take();
        (Rows(batch), literals)
    }
}

/// A table that polars takes without a copy.
#[pyclass(frozen, module = "tmcoh_rs._core.records")]
struct Rows(RecordBatch);

#[pymethods]
impl Rows {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let batches = RecordBatchIterator::new([Ok(self.0.clone())], self.0.schema());
        let stream = FFI_ArrowArrayStream::new(Box::new(batches));
        PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
    }
}

/// Several times as fast as decoding to find out.
#[pyfunction]
fn is_utf8(bytes: &[u8]) -> bool {
    std::str::from_utf8(bytes).is_ok()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(is_utf8, module)?)?;
    module.add_class::<Scanner>()?;
    module.add_class::<Rows>()?;
    module.add("MAX_DEPTH", records::MAX_DEPTH)
}
