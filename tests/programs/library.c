/* Built twice, so that one path can hold different libraries on different hosts. */
const char *library_version(void);

const char *library_version(void)
{
    return LIBRARY_VERSION;
}
