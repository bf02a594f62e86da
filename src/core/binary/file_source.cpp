#include "core/binary/formats/source.hpp"
#include "system/input_file.hpp"

namespace cudafit::binary {
namespace {

class FileSource final : public Source {
public:
    explicit FileSource(InputFile file) : Source(file.size()), file_(std::move(file)) {
        expect_scattered_reads(file_.handle());
    }

protected:
    std::size_t read_into(std::uint64_t offset, std::span<char> buffer) override {
        return file_.read_into(offset, buffer);
    }

private:
    InputFile file_;
};

}  // namespace

Result<std::unique_ptr<Source>> open_source(const std::string& path) {
    auto file = InputFile::open(path);
    if (!file) return fail(file.error());
    return std::make_unique<FileSource>(std::move(*file));
}

}  // namespace cudafit::binary
