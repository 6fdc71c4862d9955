// A program for CudaSift: the homography between two photos. See docs/cudasift.md.
//
//   example-cudasift LEFT.pgm RIGHT.pgm
#include <array>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "cudaImage.h"
#include "cudaSift.h"
#include "cudautils.h"

namespace {

/// Reads a binary 8-bit PGM file and finds its points.
void ExtractFile(const std::string& path, SiftData& points) {
  std::ifstream file(path, std::ios::binary);
  std::string magic;
  std::array<int, 3> header{};
  file >> magic;
  for (int& number : header) {
    for (std::string comment; (file >> std::ws).peek() == '#';) std::getline(file, comment);
    file >> number;
  }
  const auto [width, height, white] = header;
  std::vector<float> pixels;
  for (file.get(); file.peek() != EOF;) pixels.push_back(static_cast<float>(file.get()));
  if (magic != "P5" || white != 255 || pixels.size() < static_cast<std::size_t>(width) * height) {
    throw std::runtime_error(path + " is not a whole 8-bit binary PGM file");
  }

  CudaImage image;
  image.Allocate(width, height, iAlignUp(width, 128), false, nullptr, pixels.data());
  image.Download();
  InitSiftData(points, 32768, true, true);
  ExtractSift(points, image, 5, 1.0, 3.0F);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("pass two PGM files");
  InitCuda();
  SiftData left;
  SiftData right;
  ExtractFile(argv[1], left);
  ExtractFile(argv[2], right);

  TimerGPU timer;
  MatchSiftData(left, right);
  std::array<float, 9> h{};
  int inliers = 0;
  FindHomography(left, h.data(), &inliers, 10000, 0.0F, 0.8F, 5.0F);
  inliers = ImproveHomography(left, h.data(), 5, 0.0F, 0.8F, 3.0F);
  std::printf("%d and %d points, %d inliers in %.2f ms on the %s\n", left.numPts, right.numPts,
              inliers, timer.read(), SiftRunsOnGpu() ? "GPU" : "CPU");
  for (int i = 0; i < 9; i += 3) std::printf("%g %g %g\n", h[i], h[i + 1], h[i + 2]);
  FreeSiftData(left);
  FreeSiftData(right);
  return inliers > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "example-cudasift: %s\n", error.what());
  return 2;
}
