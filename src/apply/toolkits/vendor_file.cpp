#include <zlib.h>

#include "apply/store/disk.hpp"
#include "apply/toolkits/installing.hpp"
#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/formats/source.hpp"
#include "system/encoding.hpp"
#include "system/input_file.hpp"

namespace cudafit::apply {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t longest_runfile_script = std::size_t{1} << 18;
constexpr std::size_t longest_installer_program = std::size_t{16} << 20;

tl::unexpected<Message> not_usable(const char* key, const VendorFile& file) { return fail(key, {{"file", file.path}}); }

Result<VendorFile> whole_if_it_reaches(std::uint64_t end, const VendorFile& file) {
    if (file.size >= end) return file;
    return fail("install.file-cut-by", {{"file", file.path},
                                        {"found", size_text(file.size)},
                                        {"expected", size_text(end)},
                                        {"missing", end - file.size}});
}

// The value of the first NAME="value" line of a shell script.
std::string_view script_setting(std::string_view script, const std::string& name) {
    std::string_view value = before(after(script, "\n" + name + "="), "\n");
    if (value.starts_with('"')) value = before(value.substr(1), "\"");
    return value;
}

// A runfile is a makeself script with a tar archive after its last line. Old scripts give their own length in a
// `head -n` command, newer ones in a variable.
Result<VendorFile> identify_runfile(std::string_view script, VendorFile file) {
    if (contains(script, "NVIDIA Accelerated Graphics Driver")) return not_usable("install.file-is-driver", file);
    const auto sizes = split_words(script_setting(script, "filesizes"));
    const auto payload_size = sizes.empty() ? std::nullopt : parse_integer(sizes[0]);
    if (!payload_size) {
        return not_usable(contains(lower(script), "makeself") ? "install.file-cut" : "install.file-unknown", file);
    }
    auto lines = parse_integer(script_setting(script, "skip"));
    if (!lines) lines = parse_integer(before(after(script, "offset=`head -n "), " "));
    if (!lines)
        return not_usable(file.size < longest_runfile_script ? "install.file-cut" : "install.file-unknown", file);
    for (; *lines > 0; --*lines) {
        const auto line_end = script.find('\n', file.payload_offset);
        if (line_end == std::string_view::npos) return not_usable("install.file-cut", file);
        file.payload_offset = line_end + 1;
    }
    file.form = VendorFile::Form::runfile;
    const std::uint64_t end = file.payload_offset + static_cast<std::uint64_t>(*payload_size);
    const std::string_view md5 = script_setting(script, "MD5");
    if (file.size == end && md5.find_first_not_of('0') != std::string_view::npos) file.payload_md5 = md5;
    return whole_if_it_reaches(end, file);
}

// A Windows installer is a small program followed by a 7z archive. The program holds the archive's signature too,
// so the checksum of the 32-byte header decides. That header says where the archive ends.
Result<VendorFile> identify_windows_installer(std::string_view bytes, VendorFile file) {
    constexpr auto signature = "7z\xBC\xAF\x27\x1C"sv;
    constexpr std::size_t header_size = 32;
    for (auto at = bytes.find(signature); at != std::string_view::npos; at = bytes.find(signature, at + 1)) {
        const auto header = bytes.substr(at, header_size);
        if (header.size() < header_size) break;
        const auto checksum = crc32(0, reinterpret_cast<const Bytef*>(header.substr(12).data()), 20);
        if (checksum != binary::u32(header, 8)) continue;
        file.form = VendorFile::Form::windows_installer;
        file.payload_offset = at;
        const auto rest = binary::u64(header, 12) + binary::u64(header, 20);
        return whole_if_it_reaches(at + header_size + rest, file);
    }
    return not_usable(file.version ? "install.file-cut" : "install.file-unknown", file);
}

bool looks_like_web_page(std::string_view head) {
    const std::string text = lower(to_utf8(head.substr(0, 2048)));
    return !contains(text, "\0"sv) && (contains(text, "<html") || contains(text, "<!doctype") ||
                                       contains(text, "<?xml") || contains(text, "<head") || contains(text, "<body"));
}

// A zip ends with its index and an xz stream with "YZ", before any padding. A gzip stream tells only when read.
Result<VendorFile> identify_archive(const InputFile& input, std::string_view head, const VendorFile& file) {
    constexpr std::uint64_t longest_zip_ending = 66000;
    const std::string tail = input.read(file.size - std::min(file.size, longest_zip_ending), longest_zip_ending);
    const bool is_zip = head.starts_with("PK");
    const bool is_xz = head.starts_with(
        "\xFD"
        "7zXZ");
    if (is_zip && !contains(tail, "PK\5\6")) return not_usable("install.file-cut", file);
    if (is_xz && !tail.substr(0, tail.find_last_not_of('\0') + 1).ends_with("YZ"))
        return not_usable("install.file-cut", file);
    const bool is_tar = head.size() > 262 && head.substr(257, 5) == "ustar";
    if (is_zip || is_xz || is_tar || head.starts_with("\x1F\x8B")) return file;
    return not_usable(looks_like_web_page(head) ? "install.file-is-web-page" : "install.file-unknown", file);
}

}  // namespace

std::optional<Version> cuda_in_cudnn_name(std::string_view name) {
    const std::string plain = lower(name);
    if (auto version = Version::parse(after(plain, "_cuda"))) return version;
    // The old names put the CUDA version first and cuDNN's own after a "v".
    return contains(plain, "-v") ? Version::parse(after(plain, "cudnn-")) : std::nullopt;
}

Result<VendorFile> identify_vendor_file(const std::string& path) {
    const auto input = InputFile::open(path);
    if (!input) return fail(input.error());
    const std::string name = lower(file_name(path));
    const VendorFile file{.path = path,
                          .size = input->size(),
                          .version = Version::parse(after(name, "cuda_")),
                          .built_for = cuda_in_cudnn_name(name)};
    const std::string head = input->read(0, longest_runfile_script);
    if (head.empty()) return not_usable("install.file-empty", file);
    if (head.starts_with("#!")) return identify_runfile(head, file);
    if (head.starts_with("MZ")) return identify_windows_installer(input->read(0, longest_installer_program), file);
    if (head.starts_with("!<arch>") || head.starts_with("\xED\xAB\xEE\xDB"))
        return not_usable("install.file-is-package", file);
    return identify_archive(*input, head, file);
}

}  // namespace cudafit::apply
