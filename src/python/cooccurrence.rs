//! `tmcoh_rs._core.cooccurrence`.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use super::interrupt::interruptible;
use crate::cooccurrence::{self, Settings};
use crate::documents::Documents;
use crate::ensure;
use crate::error::{Error, Result};
use crate::workers::with_threads;

#[pyclass(module = "tmcoh_rs._core.cooccurrence")]
struct Counter {
    counter: Option<cooccurrence::Counter>,
    threads: usize,
}

fn finished() -> Error {
    Error::Input("the counter has already finished".into())
}

#[pymethods]
impl Counter {
    #[new]
    fn new(min_df: u32, min_terms: usize, memory: usize, scratch: PathBuf, threads: usize) -> Self {
        let settings = Settings {
            min_df,
            min_terms,
            memory,
            scratch,
        };
        Self {
            counter: Some(cooccurrence::Counter::new(settings)),
            threads,
        }
    }

    fn add(
        &mut self,
        py: Python<'_>,
        vocabulary: Vec<PyBackedStr>,
        words: PyReadonlyArray1<u32>,
        offsets: PyReadonlyArray1<u64>,
    ) -> PyResult<()> {
        let (words, offsets) = (words.as_slice()?, offsets.as_slice()?);
        let counter = self.counter.as_mut().ok_or_else(finished)?;
        interruptible(py, None, |control| {
            let documents = Documents::new(words, offsets, vocabulary.len())?;
            with_threads(self.threads, || {
                counter.add(&vocabulary, documents, control)
            })
        })
    }

    fn finish(
        &mut self,
        py: Python<'_>,
        path: Option<PathBuf>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Table> {
        let counter = self.counter.take().ok_or_else(finished)?;
        interruptible(py, progress, |control| {
            with_threads(self.threads, || counter.finish(path.as_deref(), control)).map(Table)
        })
    }
}

#[pyclass(frozen, module = "tmcoh_rs._core.cooccurrence")]
struct Table(cooccurrence::Table);

#[pymethods]
impl Table {
    #[staticmethod]
    fn open(path: PathBuf, name: &str) -> Result<Self> {
        cooccurrence::Table::open(&path, name).map(Self)
    }

    #[staticmethod]
    fn from_bytes(data: &[u8]) -> Result<Self> {
        cooccurrence::Table::from_bytes(data).map(Self)
    }

    fn to_bytes(&self) -> &[u8] {
        self.0.bytes()
    }

    #[getter]
    fn n_bytes(&self) -> usize {
        self.0.bytes().len()
    }

    #[getter]
    fn n_documents(&self) -> u64 {
        self.0.n_documents
    }

    #[getter]
    fn n_words(&self) -> u64 {
        self.0.n_words
    }

    #[getter]
    fn n_pairs(&self) -> u64 {
        self.0.n_pairs
    }

    #[getter]
    fn fingerprint(&self) -> String {
        format!("{:016x}", self.0.fingerprint)
    }

    fn verify(&self, py: Python<'_>, progress: Option<Py<PyAny>>) -> PyResult<()> {
        interruptible(py, progress, |control| self.0.verify(control))
    }

    fn copy_to(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        interruptible(py, None, |control| self.0.copy_to(&path, control))
    }

    fn vocabulary(&self) -> Result<Vec<&str>> {
        let numbers = 0..self.0.n_words as u32;
        numbers.map(|number| self.0.word(number)).collect()
    }

    /// Each word's number, or -1.
    fn numbers<'py>(
        &self,
        py: Python<'py>,
        words: Vec<PyBackedStr>,
    ) -> Result<Bound<'py, PyArray1<i64>>> {
        let number = |word: &PyBackedStr| Ok(self.0.number(word)?.map_or(-1, i64::from));
        let numbers: Result<Vec<_>> = py.detach(|| words.iter().map(number).collect());
        Ok(numbers?.into_pyarray(py))
    }

    /// The tweets that hold both `first[i]` and `second[i]`; 0 where either is -1.
    fn together<'py>(
        &self,
        py: Python<'py>,
        first: PyReadonlyArray1<i64>,
        second: PyReadonlyArray1<i64>,
    ) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let (first, second) = (first.as_slice()?, second.as_slice()?);
        let count = |(&a, &b): (&i64, &i64)| match (a.try_into(), b.try_into()) {
            (Ok(a), Ok(b)) => self.0.together(a, b).map(|count| count as i64),
            _ => Ok(0),
        };
        let counts: Result<Vec<i64>> = py.detach(|| {
            ensure!(first.len() == second.len(), "the words do not pair up");
            first.iter().zip(second).map(count).collect()
        });
        Ok(counts?.into_pyarray(py))
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("STEPS", cooccurrence::STEPS)?;
    module.add_class::<Counter>()?;
    module.add_class::<Table>()
}
