// Writes an uncompressed PNG, so that the examples need no library.
#pragma once

#include <cstdint>
#include <fstream>
#include <string>

inline std::string big_endian(uint32_t word) {
    return {char(word >> 24), char(word >> 16), char(word >> 8), char(word)};
}

inline std::string png_chunk(const std::string &type, const std::string &data) {
    uint32_t crc = ~0u;
    for (uint8_t byte : type + data) {
        crc ^= byte;
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    return big_endian(data.size()) + type + data + big_endian(~crc);
}

// Each row is one stored block of a zlib stream, which limits the width to 21,844.
inline bool write_png(const char *path, const uint8_t *rgb, int width, int height) {
    std::string stream = "\x78\x01";
    uint32_t adler_low = 1, adler_high = 0;
    for (int y = 0; y < height; y++) {
        std::string row = '\0' + std::string((const char *)rgb + 3 * width * y, 3 * width);
        size_t size = row.size();
        stream += {y == height - 1, char(size), char(size >> 8), char(~size), char(~size >> 8)};
        stream += row;
        for (uint8_t byte : row) {
            adler_low = (adler_low + byte) % 65521;
            adler_high = (adler_high + adler_low) % 65521;
        }
    }
    stream += big_endian(adler_high << 16 | adler_low);

    const std::string eight_bit_rgb = {8, 2, 0, 0, 0};
    std::ofstream file(path, std::ios::binary);
    file << "\x89PNG\r\n\x1a\n"
         << png_chunk("IHDR", big_endian(width) + big_endian(height) + eight_bit_rgb)
         << png_chunk("IDAT", stream) << png_chunk("IEND", "");
    return file.flush().good();
}
