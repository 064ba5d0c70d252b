// Reads and writes each format, with none of mathcheck's own code.
#include <algorithm>
#include <bit>
#include <string_view>

template <class Bits, int PRECISION, int EMIN, int LARGEST_BITS> struct Small {
    static constexpr int SIGN = 1 << (8 * sizeof(Bits) - 1), FRACTION = PRECISION - 1;
    Bits bits;

    static double two_to(int power) { return std::bit_cast<double>(uint64_t(power + 1023) << 52); }

    // The pattern after the largest number's is infinity or, in e4m3, the only NaN.
    Small(double value) {
        const int exponent = std::clamp(int(std::bit_cast<uint64_t>(value) >> 52 & 0x7ff) - 1023, EMIN, 200);
        const double pattern = ((exponent - EMIN) << FRACTION) + rint(fabs(value) * two_to(FRACTION - exponent));
        bits = isnan(value) ? SIGN - 1 : int(std::min(pattern, LARGEST_BITS + 1.0)) | (signbit(value) ? SIGN : 0);
    }

    operator double() const {
        const int pattern = bits & (SIGN - 1), above = std::max((pattern >> FRACTION) - 1, 0);
        const double finite = (pattern - (above << FRACTION)) * two_to(above + EMIN - FRACTION);
        const double size = pattern <= LARGEST_BITS ? finite : pattern > LARGEST_BITS + 1 || pattern == SIGN - 1 ? NAN : INFINITY;
        return bits & SIGN ? -size : size;
    }
};

// Calls `use` with the array's typed data and its format's limits.
template <class Use> void with_format(const mathcheck_array& array, Use use) {
    const std::string_view name = array.dtype;
    if (name == "f64") use((double*)array.data, LIMITS_f64);
    if (name == "f32") use((float*)array.data, LIMITS_f32);
    if (name == "f16") use((Small<uint16_t, 11, -14, 0x7bff>*)array.data, LIMITS_f16);
    if (name == "bf16") use((Small<uint16_t, 8, -126, 0x7f7f>*)array.data, LIMITS_bf16);
    if (name == "e4m3") use((Small<uint8_t, 4, -6, 0x7e>*)array.data, LIMITS_e4m3);
    if (name == "e5m2") use((Small<uint8_t, 3, -14, 0x7b>*)array.data, LIMITS_e5m2);
    if (name == "i64") use((int64_t*)array.data, LIMITS_f64);
}

static Limits limits_of(const mathcheck_array& array) {
    Limits found{};
    with_format(array, [&](auto*, Limits limits) { found = limits; });
    return found;
}
