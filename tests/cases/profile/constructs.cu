#include "constructs.h"
