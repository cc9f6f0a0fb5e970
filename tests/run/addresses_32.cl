// build: -target spir
// test: run --global 1
// error: 32-bit addresses is not supported
kernel void narrow(void) {}
