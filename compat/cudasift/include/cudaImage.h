// CudaSift's image class, on rayweld. See docs/cudasift.md.
#pragma once

// NOLINTBEGIN(readability-identifier-naming): the names are CudaSift's.

/// Grey levels of 0 to 255, as floats. It frees only the memory that it allocated.
class CudaImage {
 public:
  int width = 0;
  int height = 0;
  int pitch = 0;            ///< Of d_data, in floats.
  float* h_data = nullptr;  ///< On the host, with rows of `width` floats.
  float* d_data = nullptr;
  float* t_data = nullptr;  ///< A cudaArray_t, after InitTexture.
  bool d_internalAlloc = false;
  bool h_internalAlloc = false;

  CudaImage();
  ~CudaImage();

  /// Borrows the memory that it is given. Without `devMem` it allocates, and chooses its own pitch.
  void Allocate(int newWidth, int newHeight, int newPitch, bool withHost, float* devMem = nullptr,
                float* hostMem = nullptr);

  // Each of these returns the milliseconds that it took.
  double Download();  ///< From the host to the device.
  double Readback();  ///< From the device to the host.
  double InitTexture();
  /// Fills `dst.t_data` from h_data or d_data.
  double CopyToTexture(CudaImage& dst, bool host);
};

int iDivUp(int a, int b);
int iDivDown(int a, int b);
int iAlignUp(int a, int b);
int iAlignDown(int a, int b);

// NOLINTEND(readability-identifier-naming)
