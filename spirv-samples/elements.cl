// Element kernels: plain functions for `spirl map`, `spirl reduce` and `spirl compile`.

float square(float x) { return x * x; }
float scale(float x, float factor) { return x * factor; }
float shift(float x, float offset) { return x + offset; }
float relu(float x) { return fmax(x, 0.0f); }

// A vector is an array's last axis.
uchar luma(uchar4 pixel) { return (54 * pixel.x + 183 * pixel.y + 19 * pixel.z + 128) >> 8; }

// Needs no input but its place.
uchar4 gradient(uint x, uint y, uint width, uint height)
{
    return (uchar4)(255 * x / width, 255 * y / height, 128, 255);
}

// Reads its neighbours through a pointer to the whole row.
float smooth(global const float *row, int x, int width)
{
    return (row[max(x - 1, 0)] + row[x] + row[min(x + 1, width - 1)]) / 3.0f;
}

// A sum is its own combiner.
void add(float *sum, float x) { *sum += x; }

// The place of the least value, the earliest if there are several.
typedef struct {
    float value;
    int place;
} Least;

void least_init(Least *least) { *least = (Least){INFINITY, -1}; }

void least_add(Least *least, float value, int x)
{
    if (value < least->value || (value == least->value && (uint)x < (uint)least->place))
        *least = (Least){value, x};
}

void least_combine(Least *least, const Least *other) { least_add(least, other->value, other->place); }
void least_place(int *place, const Least *least) { *place = least->place; }

typedef uint Bins[256];

void bins_add(Bins *bins, uchar value) { (*bins)[value]++; }

void bins_combine(Bins *bins, const Bins *other)
{
    for (int bin = 0; bin < 256; bin++)
        (*bins)[bin] += (*other)[bin];
}
