#!/usr/bin/env bash
# release_check.sh [ROUTE...]: tries the ways to install, and leaves the packages in build-dist.
set -euo pipefail
cd "$(dirname "$0")/../.."

(($#)) || set -- wheel cmake deb subdirectory sdist git
# Packages hold code for every supported card. The other routes build for one, as a user would.
all_cards=${CUDAARCHS:-$(sed -n 's/.*"CMAKE_CUDA_ARCHITECTURES": "\(.*\)".*/\1/p' CMakePresets.json)}
mkdir -p build-dist
for route; do
  case $route in
    wheel)
      CUDAARCHS=$all_cards scripts/install/wheel.sh
      ;;
    cmake | deb)
      cmake --preset release "-DCMAKE_CUDA_ARCHITECTURES=$all_cards"
      cmake --build --preset release
      "scripts/install/$route.sh" build-release build-dist
      ;;
    subdirectory | sdist | git)
      "scripts/install/$route.sh"
      ;;
    *)
      echo "release-check: there is no route $route; name wheel, cmake, deb, subdirectory, sdist" \
        "or git" >&2
      exit 2
      ;;
  esac
  echo "release-check: $route works"
done
