//! Keeps slow work off the server's one thread.

/// Runs work on `bytes` of text: in place if that is quicker than a change of thread, else [`in_thread`].
pub async fn offload<T: Send + 'static>(bytes: usize, work: impl FnOnce() -> T + Send + 'static) -> T {
    if bytes < 256 << 10 { work() } else { in_thread(work).await }
}

/// Runs work that may be slow whatever its size. A panic in it is the caller's.
pub async fn in_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    // With its type erased, tokio's code for a task exists once rather than for every caller.
    let erased: Work = Box::new(move || Box::new(work()));
    match tokio::task::spawn_blocking(erased).await {
        Ok(done) => *done.downcast().expect("the type that was erased"),
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and will drop this task too.
        Err(_) => std::future::pending().await,
    }
}

type Work = Box<dyn FnOnce() -> Box<dyn std::any::Any + Send> + Send>;
