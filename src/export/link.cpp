#include "export/link.h"

#include <algorithm>
#include <set>
#include <utility>

#include "core/names.h"
#include "core/refuse.h"
#include "gpu/codegen/c_text.h"

namespace texloom::exports {
namespace {

using NameSet = std::set<std::string, std::less<>>;

/// A function, type, table, directive or whole `#if` at file scope, with the comment above it.
struct Definition {
  std::string text;
  NameSet names;
  NameSet mentions;
  bool follows_gap = false;

  /// A comment that stands alone heads the definitions after it.
  bool is_heading() const { return mentions.empty(); }
};

using Definitions = std::vector<Definition>;

bool shares_a_name(const NameSet& few, const NameSet& many) {
  return std::ranges::any_of(few, [&](const std::string& name) { return many.contains(name); });
}

int nesting_of(std::string_view token) {
  if (token == "(" || token == "{" || token == "[") return 1;
  return token == ")" || token == "}" || token == "]" ? -1 : 0;
}

/// What a declaration declares: the last word of a typedef, or else the first before a bracket.
std::string_view declared_name(const std::vector<std::string_view>& tokens) {
  std::string_view name;
  int depth = 0;
  for (const std::string_view token : tokens) {
    const bool ends_name = token == "(" || token == "[" || token == "=" || token == "{";
    const bool is_attribute = name.empty() || name.starts_with("__");
    if (depth == 0 && ends_name && tokens[0] != "typedef" && !is_attribute) return name;
    if (depth == 0 && is_identifier(token)) name = token;
    depth += nesting_of(token);
  }
  return tokens[0] == "using" ? std::string_view() : name;
}

Definitions definitions_of(std::string_view code) {
  Definitions definitions;
  Definition open;
  std::vector<std::string_view> declaration;
  int depth = 0;
  int conditionals = 0;
  for (const std::string_view line : gpu::lines_of(code)) {
    if (line == "\n" && open.mentions.empty()) {
      if (!open.text.empty()) definitions.push_back(std::move(open));
      open = {.follows_gap = true};
      continue;
    }
    open.text += line;
    const std::vector<std::string_view> tokens = gpu::tokens_of(line);
    if (tokens.empty()) continue;
    for (const std::string_view token : tokens) {
      if (is_identifier(token)) open.mentions.emplace(token);
    }
    if (const std::string_view directive = gpu::directive_of(tokens); !directive.empty()) {
      if (directive == "define" || directive == "undef") open.names.emplace(tokens[2]);
      conditionals += directive.starts_with("if") ? 1 : directive == "endif" ? -1 : 0;
    } else {
      declaration.insert(declaration.end(), tokens.begin(), tokens.end());
      for (const std::string_view token : tokens) depth += nesting_of(token);
      if (depth == 0 && (tokens.back() == ";" || tokens.back() == "}")) {
        const std::string_view name = declared_name(declaration);
        if (!name.empty()) open.names.emplace(name);
        declaration.clear();
      }
    }
    if (declaration.empty() && conditionals == 0) definitions.push_back(std::exchange(open, {}));
  }
  return definitions;
}

/// Adds the names of each definition that `belongs`, until no more do.
template <class Test, class Added>
void grow(NameSet& names, const Definitions& definitions, Test belongs, Added added) {
  for (std::size_t before = names.size() + 1;
       std::exchange(before, names.size()) != names.size();) {
    for (const Definition& definition : definitions) {
      if (belongs(definition)) names.insert((definition.*added).begin(), (definition.*added).end());
    }
  }
}

/// Those of `definitions` that start with `unnamed_entry`.
NameSet public_names(const Definitions& definitions) {
  NameSet names;
  for (const Definition& definition : definitions) {
    for (const std::string& name : definition.names) {
      if (name.starts_with(unnamed_entry)) names.insert(name);
    }
  }
  return names;
}

/// What a later kernel adds to the first, under names of its own.
std::string additions(const Definitions& later, const std::set<std::string>& first,
                      std::size_t number) {
  NameSet own = public_names(later);
  const auto is_own = [&](const Definition& definition) {
    return !first.contains(definition.text) || shares_a_name(definition.mentions, own);
  };
  grow(own, later, is_own, &Definition::names);

  gpu::Replacements renamed;
  for (const std::string& name : own) renamed[name] = fmt::format("{}_{}", name, number);
  std::string text = "\n";
  bool has_gap = false;
  for (const Definition& definition : later) {
    has_gap = has_gap || definition.follows_gap;
    if (!is_own(definition)) continue;
    if (std::exchange(has_gap, false)) text += '\n';
    text += gpu::replace_names(definition.text, renamed);
  }
  return text;
}

std::string only_what_is_used(const Definitions& definitions, NameSet used) {
  const auto is_used = [&](const Definition& definition) {
    return definition.names.empty() || shares_a_name(definition.names, used);
  };
  grow(used, definitions, is_used, &Definition::mentions);

  std::string text;
  std::string heading;
  bool has_gap = false;
  for (const Definition& definition : definitions) {
    has_gap = has_gap || definition.follows_gap;
    if (definition.is_heading()) {
      heading = "\n" + definition.text;
    } else if (is_used(definition)) {
      text += std::exchange(heading, {});
      if (std::exchange(has_gap, false)) text += '\n';
      text += definition.text;
    }
  }
  return text.substr(text.find_first_not_of('\n'));
}

/// Whether `code` defines `name`, or takes it from the language. A variable may share it.
bool is_taken(const std::string& name, std::string_view code) {
  const auto defines = [&](const Definition& each) { return each.names.contains(name); };
  if (std::ranges::any_of(definitions_of(code), defines)) return true;
  const std::vector<std::string_view> tokens = gpu::tokens_of(code);
  for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
    const bool follows_type = is_identifier(tokens[i - 1]) && tokens[i - 1] != "return";
    const bool ends_declarator = tokens[i + 1].find_first_of("=;,[)") == 0;
    if (tokens[i] == name && follows_type && ends_declarator) return false;
  }
  return std::ranges::count(tokens, name) > 0;
}

}  // namespace

std::string link_kernels(std::span<const std::string> sources, std::span<const std::string> entries,
                         bool prefixes) {
  std::string text = gpu::resolve_conditionals(sources[0]);
  std::set<std::string> first;
  for (const Definition& definition : definitions_of(text)) first.insert(definition.text);
  gpu::Replacements named;
  for (std::size_t number = 0; number < sources.size(); ++number) {
    const Definitions own = definitions_of(gpu::resolve_conditionals(sources[number]));
    if (number > 0) text += additions(own, first, number);
    for (const std::string& name : public_names(own)) {
      named[number > 0 ? fmt::format("{}_{}", name, number) : name] =
          entries[number] + name.substr(std::string_view(unnamed_entry).size());
    }
  }

  NameSet roots;
  for (const auto& [placeholder, name] : named) roots.insert(placeholder);
  text = only_what_is_used(definitions_of(text), roots);
  for (const std::string& entry : entries) {
    if (!roots.contains(entry) && is_taken(entry, text)) {
      refuse("export", "name must be a word that the kernel does not use, got '{}'", entry);
    }
  }
  for (const Definition& definition : prefixes ? definitions_of(text) : Definitions()) {
    for (const std::string& name : definition.names) {
      if (name != "uint") named.emplace(name, fmt::format("{}_{}", entries[0], name));
    }
  }
  return gpu::replace_names(text, named);
}

}  // namespace texloom::exports
