// A C++ task: exceptions, streams and chrono, until it is told to stop.
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>

#include <pvm3.h>

namespace
{
long write_and_throw(std::ofstream &log, long round)
{
    try {
        log << std::string(20000, 'x') << round << std::endl;
        throw std::runtime_error(std::to_string(round));
    } catch (const std::runtime_error &thrown) {
        return std::stol(thrown.what());
    }
}
} // namespace

int main()
{
    if (pvm_mytid() < 0)
        return 1;
    auto last = std::chrono::steady_clock::now();
    for (long round = 0; !std::filesystem::exists("stop"); round++) {
        std::ofstream log("log");
        std::string line;
        if (write_and_throw(log, round) != round || !std::getline(std::ifstream("log"), line) ||
            line.substr(20000) != std::to_string(round))
            return 2;
        for (int i = 0; i < 20000; i++) {
            auto now = std::chrono::steady_clock::now();
            if (now < last || now - last > std::chrono::seconds(100))
                return 3;
            last = now;
        }
    }
    return pvm_exit() < 0 ? 4 : 0;
}
