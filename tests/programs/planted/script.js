// Spends a second of CPU time in plantedNode(), once its input has ended.
function plantedNode(sum) {
	for (let i = 0; i < 1000000; i++)
		sum = (sum * 31 + i) % 1000003;
	return sum;
}

require("fs").readFileSync(0);
for (let sum = 0, start = process.cpuUsage(); process.cpuUsage(start).user < 1000000;)
	sum = plantedNode(sum);
console.log("done");
