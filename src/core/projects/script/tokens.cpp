#include "core/projects/script/tokens.hpp"

#include <array>

#include "core/python/scanner.hpp"

namespace cudafit::projects {
namespace {

constexpr std::array block_words{"if",     "elif",    "else", "for", "while", "try",
                                 "except", "finally", "with", "def", "class"};

constexpr bool is_word_character(char byte) {
    return python::is_letter_or_digit(byte) || byte == '_' || (byte & 0x80) != 0;
}

class Tokenizer {
public:
    explicit Tokenizer(std::string_view source) : text_{source} {}

    std::vector<CodeLine> read() {
        while (!text_.rest.empty()) {
            current_.indent = 2 * text_.take_while(python::is_blank).size();
            read_line();
            end_statement();
        }
        return std::move(lines_);
    }

private:
    void end_statement() {
        if (!current_.tokens.empty()) lines_.push_back(current_);
        current_.tokens.clear();
    }

    void read_line() {
        for (int depth = 0; !text_.past_blanks().rest.empty();) {
            const char first = text_.rest.front();
            const bool is_head = !current_.tokens.empty() && is_among(current_.tokens.front().text, block_words);
            if (text_.take("\\\n") || text_.take("\\\r\n") || text_.take("\n")) {
                ++line_;
                if (first == '\n' && depth <= 0) return;
            } else if (first == '#' || first == '\r') {
                text_.take_while([&](char byte) { return first == '#' ? byte != '\n' : byte == '\r'; });
            } else if (depth <= 0 && !text_.rest.starts_with(":=") &&
                       (text_.take(";") || (is_head && text_.take(":")))) {
                end_statement();
                if (first == ':') ++current_.indent;
            } else {
                depth +=
                    static_cast<int>(contains("([{", {&first, 1})) - static_cast<int>(contains(")]}", {&first, 1}));
                current_.tokens.push_back(next_token());
            }
        }
    }

    Token next_token() {
        const std::string word(text_.take_while(is_word_character));
        const bool is_prefix = word.size() <= 2 && word.find_first_not_of("rbufRBUF") == std::string::npos;
        for (const std::string_view quote : {R"(""")", "'''", "\"", "'"}) {
            if (is_prefix && text_.take(quote)) return read_string(lower(word), quote);
        }
        if (!word.empty()) return {Token::Kind::word, word, line_};
        for (const char* sign : {"==", "!=", "<=", ">=", "+=", "**"}) {
            if (text_.take(sign)) return {Token::Kind::sign, sign, line_};
        }
        Token sign{Token::Kind::sign, std::string(text_.rest.substr(0, 1)), line_};
        text_.take(sign.text);
        return sign;
    }

    Token read_string(const std::string& prefix, std::string_view quote) {
        Token token{Token::Kind::text, "", line_};
        for (auto& rest = text_.rest; !rest.empty() && !text_.take(quote); rest.remove_prefix(1)) {
            if (rest[0] == '\n' && quote.size() == 1) break;
            const bool is_escaped = rest[0] == '\\' && rest.size() > 1;
            if (is_escaped) rest.remove_prefix(1);
            if (rest[0] == '\n') ++line_;
            if (!is_escaped || rest[0] != '\n') token.text += is_escaped && rest[0] == 'n' ? '\n' : rest[0];
        }
        if (contains(prefix, "f") && contains(token.text, "{")) token.kind = Token::Kind::formatted;
        return token;
    }

    python::Scanner text_;
    int line_ = 1;
    CodeLine current_;
    std::vector<CodeLine> lines_;
};

}  // namespace

std::vector<CodeLine> read_code_lines(std::string_view source) { return Tokenizer(source).read(); }

}  // namespace cudafit::projects
