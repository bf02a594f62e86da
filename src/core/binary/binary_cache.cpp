#include "core/binary/binary_cache.hpp"

#include "core/base/paths.hpp"
#include "core/base/strings.hpp"
#include "core/binary/formats/fatbin.hpp"

namespace cudafit::binary {

std::vector<std::string> BinaryCache::mount(const std::string& wheel, const std::vector<ZipMember>& members) {
    std::vector<std::string> paths;
    for (const ZipMember& member : members) {
        std::string path = normal_path(join_path(wheel, member.name));
        if (member.size == 0 || !is_inside(path, wheel) || path == wheel) continue;
        if (!members_.emplace(path, Member{wheel, member}).second) continue;
        members_by_lower_case_.emplace(lower(path), path);
        paths.push_back(std::move(path));
    }
    return paths;
}

Result<std::unique_ptr<Source>> BinaryCache::open(const std::string& path) const {
    const auto member = members_.find(path);
    if (member == members_.end()) return tree_.open(path);
    auto archive = tree_.open(member->second.wheel);
    if (!archive) return archive;
    auto source = open_zip_member(std::move(*archive), member->second.entry);
    if (!source) return fail("inspect.member-unreadable", {{"path", path}});
    return source;
}

const Module* BinaryCache::module(const std::string& path) {
    const auto& found = modules_.get(path, [&]() -> std::optional<Module> {
        const auto source = open(path);
        return source ? std::optional(read_module(**source)) : std::nullopt;
    });
    return found ? &*found : nullptr;
}

const BinaryCache::Code& BinaryCache::read_code(const std::string& path) {
    return codes_.get(path, [&]() -> Code {
        const auto source = open(path);
        if (!source) return {};
        const auto& headers = modules_.get(path, [&] { return std::optional(read_module(**source)); });
        if (!headers || headers->fatbin.size == 0) return {};
        Fatbin fatbin = read_fatbin(**source, headers->fatbin);
        add_relocatable_ptx(fatbin.code, **source, headers->relocatable_fatbin);
        return {std::move(fatbin.code), fatbin.damaged};
    });
}

const GpuCode& BinaryCache::code(const std::string& path) { return read_code(path).code; }

Damage BinaryCache::damage_with_code(const std::string& path) {
    const bool damaged_code = read_code(path).damaged;
    const Module* headers = module(path);
    if (headers != nullptr && headers->damage) return headers->damage;
    return {damaged_code ? Damage::Kind::gpu_code : Damage::Kind::none};
}

const Exports* BinaryCache::exports(const std::string& path) {
    const auto& found = exports_.get(path, [&]() -> std::optional<Exports> {
        const auto source = open(path);
        if (!source || skips_symbols(path)) return std::nullopt;
        const auto& headers = modules_.get(path, [&] { return std::optional(read_module(**source)); });
        if (!headers) return std::nullopt;
        return Exports(**source, *headers);
    });
    return found && found->known() ? &*found : nullptr;
}

const std::vector<std::string>& BinaryCache::plain_imports(const std::string& path) {
    return plain_imports_.get(path, [&]() -> std::vector<std::string> {
        const Module* headers = module(path);
        const auto source = open(path);
        if (headers == nullptr || !source || skips_symbols(path)) return {};
        return read_imports(**source, *headers, nullptr);
    });
}

const std::vector<std::string>& BinaryCache::unmet_imports(const std::string& importer, const Dependency& dependency,
                                                           const std::string& provider) {
    return unmet_imports_.get(importer + '\0' + provider, [&]() -> std::vector<std::string> {
        const auto source = open(importer);
        if (!source || skips_symbols(importer)) return {};
        std::vector<std::string> names = read_imports(**source, *module(importer), &dependency);
        const Exports* offered = names.empty() ? nullptr : exports(provider);
        std::erase_if(names, [&](const std::string& name) { return offered == nullptr || offered->contains(name); });
        names.resize(std::min<std::size_t>(names.size(), 3));
        return names;
    });
}

const std::string& BinaryCache::find(const std::string& folder, const std::string& name, bool ignore_case) {
    return found_.get(name + '\0' + folder, [&] { return look_for(folder, name, ignore_case); });
}

std::string BinaryCache::look_for(const std::string& folder, const std::string& name, bool ignore_case) {
    if (!members_.empty()) {
        std::string path = normal_path(join_path(folder, name));
        if (is_in_wheel(path)) return path;
        const auto member = members_by_lower_case_.find(lower(path));
        if (ignore_case && member != members_by_lower_case_.end()) return member->second;
    }
    const std::string& real =
        real_folders_.get(folder, [&] { return tree_.is_folder(folder) ? tree_.real_path(folder) : ""; });
    if (real.empty()) return {};
    if (std::string path = join_path(real, name); tree_.is_file(path)) return path;
    if (!ignore_case || tree_.ignores_case()) return {};

    const auto& listing = listings_.get(real, [&] {
        std::map<std::string, std::string> paths;
        for (const std::string& path : tree_.entries_of(real, "")) paths.emplace(lower(file_name(path)), path);
        return paths;
    });
    const auto found = listing.find(lower(name));
    return found != listing.end() && tree_.is_file(found->second) ? found->second : "";
}

}  // namespace cudafit::binary
