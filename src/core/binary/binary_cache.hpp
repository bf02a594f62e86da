#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/binary/file_tree.hpp"
#include "core/binary/formats/module.hpp"
#include "core/binary/formats/wheel.hpp"

namespace cudafit::binary {

// Computes each key's value once, from any thread. References stay valid.
template <class Value>
class Memo {
public:
    template <class Compute>
    const Value& get(const std::string& key, Compute compute) {
        std::unique_lock map_lock(mutex_);
        Slot& slot = slots_[key];
        map_lock.unlock();
        const std::lock_guard slot_lock(slot.mutex);
        if (!slot.value) slot.value.emplace(compute());
        return *slot.value;
    }

private:
    struct Slot {
        std::mutex mutex;
        std::optional<Value> value;
    };
    std::mutex mutex_;
    std::map<std::string, Slot> slots_;
};

// The files that one scan looks at, each read once. A wheel can stand in it as if it were a folder.
class BinaryCache {
public:
    // Reading the symbols of a wheel's member may unpack it once more.
    enum class PackedSymbols { skipped, read };

    explicit BinaryCache(const FileTree& tree, PackedSymbols symbols = PackedSymbols::skipped)
        : tree_(tree), packed_symbols_(symbols) {}

    const FileTree& tree() const { return tree_; }

    // Before any other call. Returns the members' paths: the wheel's own, followed by their names.
    std::vector<std::string> mount(const std::string& wheel, const std::vector<ZipMember>& members);
    bool is_in_wheel(const std::string& path) const { return members_.contains(path); }

    Result<std::unique_ptr<Source>> open(const std::string& path) const;
    // Null if there is no such file to read. Its format is unknown if it is no binary.
    const Module* module(const std::string& path);
    // Asking for it before the module spares unpacking a wheel's member twice.
    const GpuCode& code(const std::string& path);
    // The module's own, else that of its GPU code.
    Damage damage_with_code(const std::string& path);
    const Exports* exports(const std::string& path);
    // The symbols that an ELF file asks of no library in particular.
    const std::vector<std::string>& plain_imports(const std::string& path);
    // The first few symbols that `importer` asks of its dependency and that the file `provider` does not export.
    const std::vector<std::string>& unmet_imports(const std::string& importer, const Dependency& dependency,
                                                  const std::string& provider);

    // The path of `name` in `folder`, without links or ".." among its folders; empty if there is no such file.
    const std::string& find(const std::string& folder, const std::string& name, bool ignore_case);

private:
    struct Member {
        std::string wheel;
        ZipMember entry;
    };
    struct Code {
        GpuCode code;
        bool damaged = false;
    };

    bool skips_symbols(const std::string& path) const {
        return packed_symbols_ == PackedSymbols::skipped && is_in_wheel(path);
    }
    const Code& read_code(const std::string& path);
    std::string look_for(const std::string& folder, const std::string& name, bool ignore_case);

    const FileTree& tree_;
    PackedSymbols packed_symbols_;
    std::map<std::string, Member> members_;
    std::map<std::string, std::string> members_by_lower_case_;
    Memo<std::optional<Module>> modules_;
    Memo<Code> codes_;
    Memo<std::optional<Exports>> exports_;
    Memo<std::vector<std::string>> plain_imports_;
    Memo<std::vector<std::string>> unmet_imports_;
    Memo<std::string> found_;
    Memo<std::string> real_folders_;
    Memo<std::map<std::string, std::string>> listings_;
};

}  // namespace cudafit::binary
