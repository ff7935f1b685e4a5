"""The Open Inference Protocol, as MLServer, KServe and Triton speak it."""
