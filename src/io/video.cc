#include "rayweld/video.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <locale>
#include <sstream>
#include <system_error>

#include "io/child_process.h"
#include "io/files.h"
#include "io/staged_file.h"

namespace rayweld {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// With this prefix, no name is taken for an option, a protocol or standard input.
std::string Url(const fs::path& path) { return "file:" + path.string(); }

ChildProcess Start(const Words& words, ChildProcess::Stream stream) {
  try {
    return {words, stream};
  } catch (const std::system_error& error) {
    Fail(stream == ChildProcess::Stream::kFromChild ? ErrorKind::kUnreadableInput
                                                    : ErrorKind::kUnwritableOutput,
         "videos need the {} program, which cannot be started ({}); install it, as with "
         "`sudo apt install ffmpeg`",
         words.front(), error.code().message());
  }
}

/// The first line, without ffmpeg's "[mov @ 0x55d0] " before it.
std::string Complaint(const ChildProcess& ffmpeg) {
  std::string text = ffmpeg.Messages();
  text = text.substr(0, text.find('\n'));
  const std::size_t tag_end = text.starts_with('[') ? text.find("] ") : std::string::npos;
  return tag_end == std::string::npos ? text : text.substr(tag_end + 2);
}

/// An expression that is true for the listed frames: a binary search, since ffmpeg limits depth.
std::string IsAmong(std::span<const int> frames) {
  if (frames.size() == 1) return fmt::format("eq(n,{})", frames.front());
  const std::size_t half = frames.size() / 2;
  return fmt::format("if(lt(n,{}),{},{})", frames[half], IsAmong(frames.first(half)),
                     IsAmong(frames.subspan(half)));
}

std::string Filters(const VideoOptions& options) {
  std::string filters = options.frames ? "select='" + IsAmong(*options.frames) + "'," : "";
  // Even times at the output's own rate keep ffmpeg from dropping or repeating frames.
  filters += "settb=1/25,setpts=N,";
  if (!options.max_side_px) return filters + "scale=iw*sar:ih";
  const std::string shrink = fmt::format("min(1,{}/max(iw*sar,ih))", *options.max_side_px);
  return filters + fmt::format("scale='max(1,iw*sar*{0})':'max(1,ih*{0})':flags=area", shrink);
}

/// The frames come as PGM or PPM files, one after another, so that they state their own size.
Words DecoderWords(const fs::path& path, const VideoOptions& options) {
  const bool grey = options.format == PixelFormat::kGrey8;
  Require(grey || options.format == PixelFormat::kRgb24, "format is {}; pass grey8 or rgb24",
          Describe(options.format).name);
  Require(options.max_side_px.value_or(1) > 0, "max_side_px is {}; pass 1 or more",
          options.max_side_px.value_or(1));
  Require(!options.frames || (!options.frames->empty() && std::ranges::is_sorted(*options.frames)),
          "frames is empty or out of order; pass rising numbers");
  if (access(path.c_str(), R_OK) != 0) {
    Refuse("{}: {}; check the path and its permissions", path.string(),
           std::generic_category().message(errno));
  }

  Words words{"ffmpeg", "-nostdin", "-v", "error"};
  if (fs::is_character_file(path)) {
    words.insert(words.end(), {"-f", "v4l2", "-fflags", "nobuffer"});
    if (const auto& size = options.camera_size) {
      words.insert(words.end(), {"-video_size", fmt::format("{}x{}", size->width, size->height)});
    }
    words.insert(words.end(), {"-i", fs::absolute(path)});
  } else {
    words.insert(words.end(), {"-protocol_whitelist", "file", "-i", Url(path)});
  }
  if (options.frames) {
    words.insert(words.end(), {"-frames:v", std::to_string(options.frames->size())});
  }
  words.insert(words.end(), {"-map", "0:V:0", "-vf", Filters(options), "-r", "25", "-pix_fmt",
                             grey ? "gray" : "rgb24", "-c:v", grey ? "pgm" : "ppm", "-threads", "1",
                             "-flush_packets", "1", "-f", "image2pipe", "pipe:1"});
  return words;
}

/// The next word of a child's output; empty at its end.
std::string ReadWord(const ChildProcess& child) {
  std::string word;
  for (std::uint8_t letter = 0; child.Read({&letter, 1}) && letter > ' ';) {
    word += static_cast<char>(letter);
  }
  return word;
}

/// A stream would otherwise follow the host program's locale, in which a space may group digits.
template <class... Values>
bool Scan(const std::string& text, Values&... values) {
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  return !(stream >> ... >> values).fail();
}

}  // namespace

class VideoReader::State {
 public:
  State(const fs::path& path, const VideoOptions& options)
      : path_(path),
        format_(options.format),
        ffmpeg_(Start(DecoderWords(path, options), ChildProcess::Stream::kFromChild)) {
    const std::optional<FrameSize> first = ReadHeader();
    if (!first) Fail();
    size_ = *first;
  }

  FrameSize size() const { return size_; }
  std::string complaint() const { return Complaint(ffmpeg_); }

  bool Read(const MutableImageView& frame) {
    Require(frame.width == size_.width && frame.height == size_.height && frame.format == format_ &&
                frame.pitch_bytes == RowBytes(format_, size_.width) &&
                frame.location == Location::kHost && frame.data != nullptr,
            "frame does not fit the video; pass {}x{} packed {} pixels on the host", size_.width,
            size_.height, Describe(format_).name);
    if (frames_++ > 0) {
      const std::optional<FrameSize> next = ReadHeader();
      if (!next && ffmpeg_.Wait()) return false;
      if (!next || next->width != size_.width || next->height != size_.height) Fail();
    }
    const auto bytes = static_cast<std::size_t>(frame.pitch_bytes * frame.height);
    if (!ffmpeg_.Read({frame.row(0), bytes})) Fail();
    return true;
  }

 private:
  std::optional<FrameSize> ReadHeader() const {
    std::string header;
    for (int i = 0; i < 4; ++i) header += ReadWord(ffmpeg_) + ' ';
    std::string magic;
    FrameSize size;
    if (!Scan(header, magic, size.width, size.height)) return std::nullopt;
    return size;
  }

  [[noreturn]] void Fail() {
    ffmpeg_.Wait();
    const std::string cause = complaint();
    Refuse("{}: ffmpeg cannot read this as a video ({}); {}", path_.string(),
           cause.empty() ? "it has no frames" : cause,
           fs::is_character_file(path_) ? "name a webcam that is not in use, such as /dev/video0"
                                        : "copy it again, or convert it to MP4");
  }

  fs::path path_;
  PixelFormat format_;
  ChildProcess ffmpeg_;
  FrameSize size_;
  std::int64_t frames_ = 0;
};

VideoReader::VideoReader(const fs::path& path, const VideoOptions& options)
    : state_(std::make_unique<State>(path, options)) {}

VideoReader::~VideoReader() = default;

FrameSize VideoReader::size() const { return state_->size(); }

bool VideoReader::Read(const MutableImageView& frame) { return state_->Read(frame); }

std::optional<std::string> VideoReader::damage() const {
  std::string complaint = state_->complaint();
  return complaint.empty() ? std::nullopt : std::optional(std::move(complaint));
}

std::optional<double> VideoFrameRate(const fs::path& path) {
  if (!fs::is_regular_file(path)) return std::nullopt;
  const ChildProcess ffprobe =
      Start({"ffprobe", "-v", "error", "-protocol_whitelist", "file", "-select_streams", "V:0",
             "-show_entries", "stream=avg_frame_rate", "-of", "csv=p=0", "-i", Url(path)},
            ChildProcess::Stream::kFromChild);
  double frames = 0;
  char slash = 0;
  double seconds = 0;
  Scan(ReadWord(ffprobe), frames, slash, seconds);
  return frames > 0 && seconds > 0 ? std::optional(frames / seconds) : std::nullopt;
}

class VideoWriter::State {
 public:
  State(const fs::path& path, FrameSize size, double frames_per_second)
      : path_(path),
        size_(size),
        file_(path, ""),
        ffmpeg_(Start(
            {"ffmpeg", "-v", "error", "-y", "-f", "rawvideo", "-pix_fmt", "rgb24", "-video_size",
             fmt::format("{}x{}", size.width, size.height), "-framerate",
             fmt::format("{}", frames_per_second), "-i", "pipe:0", "-vf",
             "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-pix_fmt", "yuv420p", Url(file_.TemporaryPath())},
            ChildProcess::Stream::kToChild)) {}

  void Write(const ImageView& frame) {
    Require(frame.width == size_.width && frame.height == size_.height &&
                frame.format == PixelFormat::kRgb24 && frame.location == Location::kHost &&
                frame.pitch_bytes == RowBytes(frame.format, frame.width),
            "frame does not fit the video; pass {}x{} packed rgb24 pixels on the host", size_.width,
            size_.height);
    if (!ffmpeg_.Write({frame.row(0), frame.row(frame.height)})) Fail();
  }

  void Close() {
    if (!ffmpeg_.Wait()) Fail();
    file_.Commit();
  }

 private:
  [[noreturn]] void Fail() {
    ffmpeg_.Wait();
    rayweld::Fail(ErrorKind::kUnwritableOutput,
                  "ffmpeg cannot write {} ({}); end the name in .mp4 or .mkv, and check the disk",
                  path_.string(), Complaint(ffmpeg_));
  }

  fs::path path_;
  FrameSize size_;
  StagedFile file_;
  ChildProcess ffmpeg_;
};

VideoWriter::VideoWriter(const fs::path& path, FrameSize size, double frames_per_second) {
  Require(size.width > 0 && size.height > 0, "size is {}x{}; pass sides of 1 or more", size.width,
          size.height);
  Require(frames_per_second > 0 && std::isfinite(frames_per_second),
          "frames_per_second is {}; pass a positive rate", frames_per_second);
  std::error_code missing;
  Require(!fs::is_other(path, missing), "{} is a device or a pipe; name a file", path.string());
  state_ = std::make_unique<State>(path, size, frames_per_second);
}

VideoWriter::~VideoWriter() = default;

void VideoWriter::Write(const ImageView& frame) { state_->Write(frame); }

void VideoWriter::Close() { state_->Close(); }

}  // namespace rayweld
