//! Image files, difference metrics and reports for Rastrum.
