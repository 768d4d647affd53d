// The device's side of the programs in other languages.
extern "C" __global__ void square(int *values) { values[threadIdx.x] *= values[threadIdx.x]; }

// Fortran cannot write a launch, so it goes through this.
extern "C" void launch_square(int *values, int count) { square<<<1, count>>>(values); }
