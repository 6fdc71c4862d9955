"""Scripts rely on every command, flag and choice that has been released. Only add to these."""

import re
import subprocess

import pytest

COMMON = "--threads=1 --memory-limit=1G --json -q --quiet -v --verbose"
PHOTOS = """
    --camera-model=auto|SIMPLE_PINHOLE|PINHOLE|SIMPLE_RADIAL|RADIAL|OPENCV|OPENCV_FISHEYE
    --single-camera --camera-params=1,2,3 --masks=a --max-features=1 --pairs=auto --georeference
    --store=auto|yes|no --gpu-jpeg=auto|yes|no --seed=1 --text
"""
FEATURES = """
    --preset=accurate|fast --max-features=1 --threshold=0.5 --octaves=1 --edge-limit=1.5
    --min-scale=0.5 --initial-blur=0.5 --enlarge=auto|yes|no --norm=root|l2
"""
# What each command requires, and its other flags.
RAYWELD = {
    "reconstruct a b": f"--undistort --downscale=2,4 --frames=2 {PHOTOS}",
    "demo a": f"""
        --photos=1 --width=16 --height=16 --path=orbit|survey|forward|sideways|stops|pan
        --cameras=plain|wide|fisheye|zooms|mixed --flat --noise=0.5 --blur=0.5 --quality=1
        --render-only {PHOTOS}
    """,
    "extract a -o b": f"--masks=a --draw=a {FEATURES}",
    "extract a --output b": "",
    "match a b": f"""
        --model=homography|fundamental|essential --focal=0.5 --ratio=0.5 --max-error=0.5 --seed=1
        --draw=a {FEATURES}
    """,
    "track a": f"--size=1x1 --show --output=b --fps=0.5 --frames=1 {FEATURES}",
    "track a -o b": "",
    "adjust a -o b": """
        --plot=a.svg --loss=squared|huber|cauchy --loss-scale=0.5
        --intrinsics=as-given|shared|per-image --refine-principal-point --fix-cameras=all
        --fix-points=all --fix-intrinsics=all --prior=f=1 --max-iterations=1 --max-seconds=0.5
        --tolerance=0.5 --linear-solver=auto|cholesky|cg --fp64
    """,
    "adjust a --output b": "",
    "blur a b": "--sigma=0.5 --size=3 --border=replicate|reflect --compare=a",
    "info": "",
}


def command_lines(flags):
    """All flags at once, as often as it takes to show each of their choices."""
    parts = [flag.partition("=") for flag in flags.split()]
    spellings = [[name + equals + c for c in choices.split("|")] for name, equals, choices in parts]
    for turn in range(max(map(len, spellings))):
        yield [choices[turn % len(choices)] for choices in spellings]


def run(*words, cwd=None):
    return subprocess.run(words, capture_output=True, text=True, cwd=cwd)


@pytest.mark.parametrize("command", RAYWELD)
def test_rayweld_takes_every_flag(cpu, command, tmp_path):
    def complaint(*flags):
        """The device is looked at once all else is parsed, and before any work."""
        return run(cpu.path, *command.split(), *flags, "--device=none", cwd=tmp_path).stderr

    assert "--device is none" not in complaint("--no-such-flag")
    for flags in command_lines(f"{RAYWELD[command]} {COMMON}"):
        assert "--device is none" in complaint(*flags)


def test_the_list_has_every_command_and_flag_of_rayweld(cpu):
    assert run(cpu.path, "--version").stdout.startswith("rayweld ")
    commands = re.findall(r"^  (\w+) ", run(cpu.path, "--help").stdout, re.MULTILINE)
    assert set(commands) == {command.split()[0] for command in RAYWELD}
    for name in commands:
        offered = re.findall(r"^  (?:-\w,)?(--[\w-]+)", run(cpu.path, name, "-h").stdout, re.M)
        listed = " ".join(f"{key} {flags}" for key, flags in RAYWELD.items() if name in key)
        known = re.findall(r"--[\w-]+", f"{listed} {COMMON} --device --help")
        assert set(offered) == set(known), name


DEVICE = "use_gpu=0 gpu_index=0 num_threads=2"
VERIFYING = "max_error=4 confidence=0.99 max_num_trials=256 min_num_inliers=15"
MATCHER = f"database_path=db SiftMatching. {DEVICE} max_ratio=0.8 cross_check=1 {VERIFYING}"
MAPPER = "database_path=db image_path=images output_path=sparse"
MAPPING = f"""
    {DEVICE} min_num_matches=15 multiple_models=1 max_num_models=2 min_model_size=3 extract_colors=1
    ba_refine_focal_length=1 ba_refine_principal_point=0 ba_refine_extra_params=1
"""
EXTRACTOR = "feature_extractor database_path=db image_path=images image_list_path=list"
ADJUSTER = "bundle_adjuster input_path=sparse/0 output_path=adjusted"
# One job, with the names of COLMAP 3.8 and then with the later ones. A word that ends in a dot is
# the group of the flags after it.
RAYWELD_COLMAP = [
    f"""{EXTRACTOR} camera_mode=1 descriptor_normalization=l1_root
        ImageReader. camera_model=SIMPLE_RADIAL camera_params=360,200,150,-0.05 single_camera=1
        single_camera_per_folder=0 single_camera_per_image=0 default_focal_length_factor=1.2
        mask_path= camera_mask_path=
        SiftExtraction. {DEVICE} max_image_size=400 max_num_features=500 first_octave=-1
        peak_threshold=0.005 edge_threshold=10""",
    f"exhaustive_matcher project_path=project.ini random_seed=1 {MATCHER}",
    f"""sequential_matcher {MATCHER} SequentialMatching. overlap=2 quadratic_overlap=1
        vocab_tree_path=a loop_detection=1 loop_detection_num_images=2""",
    f"vocab_tree_matcher {MATCHER} VocabTreeMatching. num_images=2 vocab_tree_path=a",
    f"mapper {MAPPER} image_list_path=list Mapper. {MAPPING}",
    f"""{ADJUSTER} BundleAdjustment. {DEVICE} max_num_iterations=2 refine_extrinsics=1
        refine_focal_length=1 refine_principal_point=0 refine_extra_params=1 refine_points3D=1""",
    """image_undistorter image_path=images input_path=adjusted output_path=dense device=cpu
        output_type=COLMAP max_image_size=100 num_patch_match_src_images=2""",
    "model_converter input_path=adjusted output_path=bin output_type=BIN",
    "model_converter input_path=adjusted output_path=txt output_type=TXT",
    "model_converter input_path=adjusted output_path=points.ply output_type=PLY",
    "model_analyzer path=adjusted",
    f"{EXTRACTOR} FeatureExtraction. {DEVICE} max_image_size=400",
    f"""exhaustive_matcher database_path=db default_random_seed=1 FeatureMatching. {DEVICE}
        TwoViewGeometry. {VERIFYING} random_seed=1""",
    f"global_mapper {MAPPER} GlobalMapper. {MAPPING} image_list_path=list random_seed=1",
    f"""{ADJUSTER} BundleAdjustment. refine_rig_from_world=1
        BundleAdjustmentCeres. {DEVICE} max_num_iterations=2""",
]


def colmap_words(line):
    command, *words = line.split()
    yield command
    group = ""
    for word in words:
        if word.endswith("."):
            group = word
        else:
            yield f"--{group}{word}"


def test_rayweld_colmap_takes_every_flag_and_ignores_none(cpu, capture, tmp_path):
    (tmp_path / "images").symlink_to(capture / "images")
    (tmp_path / "list").write_text("0000.jpg\n0001.jpg\n0002.jpg\n")
    (tmp_path / "project.ini").write_text("[SiftMatching]\nmax_ratio=0.8\n")
    for line in RAYWELD_COLMAP:
        result = run(cpu.path + "-colmap", *colmap_words(line), cwd=tmp_path)
        assert (result.returncode, "ignoring" in result.stderr) == (0, False), line + result.stderr
    offered = re.findall(r"^  (\w+) ", run(cpu.path + "-colmap", "-h").stdout, re.MULTILINE)
    assert set(offered) == {line.split()[0] for line in RAYWELD_COLMAP}
