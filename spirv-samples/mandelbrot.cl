// Paints the Mandelbrot set. Neighbouring work-items leave the loop at different times.
kernel void mandelbrot(global uchar4 *picture, int limit) {
    int column = get_global_id(0), row = get_global_id(1);
    int width = get_global_size(0), height = get_global_size(1);
    float scale = 3.2f / width;
    float2 c = (float2)(column - 0.7f * width, row - 0.5f * height) * scale;

    float2 z = 0.0f;
    int step = 0;
    for (; step < limit && z.x * z.x + z.y * z.y < 256.0f; step++)
        z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;

    float3 colour = 0.0f;
    if (step < limit) {
        // How far z overshot says how much of the last step it needed, which hides the bands.
        float smooth = step + 4.0f - log2(log2(z.x * z.x + z.y * z.y));
        colour = 127.5f + 127.5f * cos(3.0f + 0.15f * smooth + (float3)(0.0f, 0.6f, 1.0f));
    }
    picture[row * width + column] = (uchar4)(convert_uchar3_sat(colour), 255);
}
