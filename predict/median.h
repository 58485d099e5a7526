/* Medians by selection, without branches that depend on the data: most of the library's time goes here. */
#ifndef PVMLB_PREDICT_MEDIAN_H
#define PVMLB_PREDICT_MEDIAN_H

enum { WIDEST_WINDOW = 127 };

/* Of the last WIDTH samples, an odd number up to WIDEST_WINDOW. */
float window_median(const float *now, int width);

/* Overwrites both arrays. */
float weighted_median(float *values, float *weights, int count);

#endif
