#pragma once
namespace rayweld::dense {
struct Tuning {
  float grey_sigma = 9;
  float space_sigma = 4;
  float noise_variance = 0.5;
  float cost_knee = 0.25;
  float hidden_ncc = 0.4;
  float geometric_weight = 0.3;
  float geometric_px = 3;
  float smoothness_px = 2.5;
  float slope_lever_px = 1.5;
  float inheritance = 0.5;
  float good_ncc = 0.5;
  float settled_px = 0.2;
  float fit_px = 1;
  float fit_disparity_px = 120;
  float least_support = 0.45;
  float lone_support = 0.6;
  float agreement_px = 1;
  float agreement_share = 0.0125;
  float least_parallax_px = 2;
  float least_company = 0.3;
  float fill_share = 0.025;
  float fill_grey = 40;
  float most_slant = 8;
  float slant_weight = 0.08;
  float fit_grey = 100;
  float last_step_px = 0.2;
  float enough_sources = 3;
  float coarse_iterations = 4;
  float middle_iterations = 2;
  float fine_iterations = 2;
  float coarsest_side = 64;
};
}  // namespace rayweld::dense
