<routes>
  <route id="0" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="10" sun_azimuth_angle="283" sun_altitude_angle="35" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="178.1" y="-147.3" z="0" />
      <position x="131.3" y="-151.1" z="0" />
      <position x="118.6" y="-133.6" z="0" />
      <position x="119.6" y="-83.6" z="0" />
      <position x="120.1" y="-60.6" z="0" />
      <position x="133.6" y="-47.6" z="0" />
      <position x="183.5" y="-44.9" z="0" />
      <position x="200.5" y="-44.1" z="0" />
      <position x="217" y="-56.9" z="0" />
      <position x="216.3" y="-106.8" z="0" />
      <position x="188.9" y="-144.6" z="0" />
      <position x="139.4" y="-150.8" z="0" />
      <position x="131.4" y="-151.2" z="0" />
      <position x="109.5" y="-152.7" z="0" />
      <position x="59.7" y="-157.2" z="0" />
      <position x="21.8" y="-160.7" z="0" />
      <position x="-3.1" y="-160.6" z="0" />
      <position x="-52.9" y="-156" z="0" />
      <position x="-89.8" y="-152.7" z="0" />
      <position x="-112.7" y="-151.1" z="0" />
      <position x="-162.5" y="-146.9" z="0" />
      <position x="-198.3" y="-116.9" z="0" />
      <position x="-201.8" y="-67.1" z="0" />
      <position x="-201.7" y="-61.1" z="0" />
      <position x="-184" y="-48.2" z="0" />
      <position x="-134" y="-48.2" z="0" />
      <position x="-111" y="-48.3" z="0" />
      <position x="-98.2" y="-61.5" z="0" />
      <position x="-98.2" y="-111.5" z="0" />
      <position x="-98.2" y="-124.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="118.8" y="-121.6" z="0" yaw="88.9" />
      </scenario>
      <scenario name="ControlLoss_2" type="ControlLoss">
        <trigger_point x="217" y="-57.9" z="0" yaw="-88.9" />
      </scenario>
      <scenario name="ParkedObstacle_3" type="ParkedObstacle">
        <trigger_point x="102.5" y="-153.3" z="0" yaw="-174.8" />
      </scenario>
      <scenario name="ControlLoss_4" type="ControlLoss">
        <trigger_point x="-7.1" y="-160.2" z="0" yaw="174.8" />
      </scenario>
      <scenario name="HardBreakRoute_5" type="HardBreakRoute">
        <trigger_point x="-147.6" y="-149" z="0" yaw="174" />
      </scenario>
      <scenario name="VehicleTurningRoute_6" type="VehicleTurningRoute">
        <trigger_point x="-201.8" y="-76.1" z="0" yaw="90" />
      </scenario>
      <scenario name="VehicleTurningRoute_7" type="VehicleTurningRoute">
        <trigger_point x="-126" y="-48.2" z="0" yaw="0" />
      </scenario>
    </scenarios>
  </route>
  <route id="1" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="60" precipitation="60" precipitation_deposits="60" wetness="60" wind_intensity="10" sun_azimuth_angle="57" sun_altitude_angle="35" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="122.5" y="-31.9" z="0" />
      <position x="123" y="-38.8" z="0" />
      <position x="134" y="-47.6" z="0" />
      <position x="183.9" y="-44.9" z="0" />
      <position x="199.9" y="-44.1" z="0" />
      <position x="209.2" y="-33.6" z="0" />
      <position x="206.7" y="16.3" z="0" />
      <position x="205.5" y="40.3" z="0" />
      <position x="203.8" y="70.3" z="0" />
      <position x="195.8" y="119.3" z="0" />
      <position x="151.7" y="137.5" z="0" />
      <position x="125.7" y="139.1" z="0" />
      <position x="116.8" y="129.6" z="0" />
      <position x="116.8" y="79.6" z="0" />
      <position x="116.8" y="65.6" z="0" />
      <position x="117.8" y="34.6" z="0" />
      <position x="121.3" y="-15.3" z="0" />
      <position x="122.9" y="-38.2" z="0" />
      <position x="123.5" y="-62.2" z="0" />
      <position x="122.5" y="-112.2" z="0" />
      <position x="122" y="-135.2" z="0" />
      <position x="109.5" y="-152.7" z="0" />
      <position x="59.7" y="-157.2" z="0" />
      <position x="21.9" y="-160.7" z="0" />
      <position x="-3.1" y="-160.6" z="0" />
      <position x="-52.9" y="-156" z="0" />
      <position x="-89.7" y="-152.7" z="0" />
      <position x="-101.8" y="-133.8" z="0" />
      <position x="-101.8" y="-83.8" z="0" />
      <position x="-101.8" y="-60.8" z="0" />
      <position x="-112.4" y="-51.8" z="0" />
      <position x="-156.4" y="-51.8" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="184.9" y="-44.9" z="0" yaw="3.1" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="202.9" y="85.2" z="0" yaw="94.8" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="116.8" y="128.6" z="0" yaw="-90" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="123.3" y="-74.2" z="0" yaw="-91.1" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_5" type="OppositeVehicleRunningRedLight">
        <trigger_point x="36.8" y="-159.3" z="0" yaw="-174.8" />
      </scenario>
      <scenario name="HardBreakRoute_6" type="HardBreakRoute">
        <trigger_point x="-101.8" y="-121.8" z="0" yaw="90" />
      </scenario>
    </scenarios>
  </route>
  <route id="2" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="26" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="302" sun_altitude_angle="15" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-186.9" y="141.1" z="0" />
      <position x="-138.8" y="151.6" z="0" />
      <position x="-111.8" y="151.8" z="0" />
      <position x="-88.8" y="151.8" z="0" />
      <position x="-43.6" y="168.1" z="0" />
      <position x="-1.2" y="176.7" z="0" />
      <position x="11.8" y="159.1" z="0" />
      <position x="11.8" y="109.1" z="0" />
      <position x="11.8" y="74.1" z="0" />
      <position x="23.2" y="64" z="0" />
      <position x="73" y="59.3" z="0" />
      <position x="103.9" y="56.4" z="0" />
      <position x="113.2" y="66.3" z="0" />
      <position x="113.2" y="116.3" z="0" />
      <position x="113.2" y="130.3" z="0" />
      <position x="103.3" y="140.3" z="0" />
      <position x="58.2" y="157.9" z="0" />
      <position x="20.5" y="169.8" z="0" />
      <position x="-2.5" y="169.8" z="0" />
      <position x="-48.3" y="154.8" z="0" />
      <position x="-89.1" y="144.7" z="0" />
      <position x="-99.1" y="133.7" z="0" />
      <position x="-101.7" y="83.7" z="0" />
      <position x="-102.5" y="69.8" z="0" />
      <position x="-103.3" y="39.8" z="0" />
      <position x="-108.6" y="-7.8" z="0" />
      <position x="-98.3" y="-39.2" z="0" />
      <position x="-111.7" y="-51.8" z="0" />
      <position x="-161.7" y="-51.8" z="0" />
      <position x="-185.7" y="-51.7" z="0" />
      <position x="-201.8" y="-38.2" z="0" />
      <position x="-201.8" y="-1.2" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="-81.8" y="151.8" z="0" yaw="1" />
      </scenario>
      <scenario name="ControlLoss_2" type="ControlLoss">
        <trigger_point x="11.8" y="124.1" z="0" yaw="-90" />
      </scenario>
      <scenario name="DynamicObjectCrossing_3" type="DynamicObjectCrossing">
        <trigger_point x="113.2" y="76.3" z="0" yaw="90" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="-12.5" y="169.6" z="0" yaw="-177.8" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_5" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-101.7" y="84.7" z="0" yaw="-93" />
      </scenario>
      <scenario name="HardBreakRoute_6" type="HardBreakRoute">
        <trigger_point x="-117.7" y="-51.8" z="0" yaw="180" />
      </scenario>
    </scenarios>
  </route>
  <route id="3" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="259" sun_altitude_angle="35" fog_density="10" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="173.9" y="-140.9" z="0" />
      <position x="208.6" y="-111.1" z="0" />
      <position x="210.1" y="-61.2" z="0" />
      <position x="210" y="-56.2" z="0" />
      <position x="209.2" y="-33.2" z="0" />
      <position x="206.7" y="16.7" z="0" />
      <position x="205.5" y="40.7" z="0" />
      <position x="203.8" y="70.6" z="0" />
      <position x="195.6" y="119.6" z="0" />
      <position x="151.3" y="137.5" z="0" />
      <position x="126.4" y="139.1" z="0" />
      <position x="103.4" y="140.3" z="0" />
      <position x="58.3" y="157.8" z="0" />
      <position x="20.7" y="169.7" z="0" />
      <position x="11.8" y="160" z="0" />
      <position x="11.8" y="110" z="0" />
      <position x="11.8" y="74" z="0" />
      <position x="23.4" y="64" z="0" />
      <position x="73.1" y="59.3" z="0" />
      <position x="104" y="56.4" z="0" />
      <position x="113.2" y="66.4" z="0" />
      <position x="113.2" y="116.4" z="0" />
      <position x="113.3" y="130.4" z="0" />
      <position x="128" y="146" z="0" />
      <position x="177.6" y="140.6" z="0" />
      <position x="207.7" y="104.8" z="0" />
      <position x="210.9" y="70" z="0" />
      <position x="194.1" y="52.4" z="0" />
      <position x="164.2" y="50.8" z="0" />
      <position x="144.7" y="46.3" z="0" />
      <position x="126.7" y="45.4" z="0" />
      <position x="101.8" y="46" z="0" />
      <position x="61" y="49.9" z="0" />
      <position x="41.8" y="55.2" z="0" />
      <position x="34.8" y="55.9" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="DynamicObjectCrossing_1" type="DynamicObjectCrossing">
        <trigger_point x="208.6" y="-22.2" z="0" yaw="92.9" />
      </scenario>
      <scenario name="HighwayCutIn_2" type="HighwayCutIn">
        <trigger_point x="202.9" y="84.6" z="0" yaw="94.8" />
      </scenario>
      <scenario name="HighwayCutIn_3" type="HighwayCutIn">
        <trigger_point x="94.4" y="140.9" z="0" yaw="174.3" />
      </scenario>
      <scenario name="SignalizedJunctionRightTurn_4" type="SignalizedJunctionRightTurn">
        <trigger_point x="11.8" y="89" z="0" yaw="-90" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="113.2" y="115.4" z="0" yaw="90" />
      </scenario>
      <scenario name="ControlLoss_6" type="ControlLoss">
        <trigger_point x="198" y="128.6" z="0" yaw="-52.4" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_7" type="OppositeVehicleRunningRedLight">
        <trigger_point x="141.7" y="46.2" z="0" yaw="-177" />
      </scenario>
    </scenarios>
  </route>
  <route id="4" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="237" sun_altitude_angle="35" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-194.8" y="-29.4" z="0" />
      <position x="-194.7" y="-39.4" z="0" />
      <position x="-184.9" y="-48.2" z="0" />
      <position x="-134.9" y="-48.2" z="0" />
      <position x="-110.9" y="-48.2" z="0" />
      <position x="-87.9" y="-48" z="0" />
      <position x="-37.9" y="-47.1" z="0" />
      <position x="-15.9" y="-46.7" z="0" />
      <position x="-4.6" y="-37.4" z="0" />
      <position x="-0.3" y="-33.3" z="0" />
      <position x="8.2" y="-20.5" z="0" />
      <position x="8.2" y="29.5" z="0" />
      <position x="8.3" y="44.5" z="0" />
      <position x="23.4" y="60.5" z="0" />
      <position x="73.2" y="55.7" z="0" />
      <position x="103" y="52.9" z="0" />
      <position x="117.8" y="34.6" z="0" />
      <position x="121.3" y="-15.2" z="0" />
      <position x="122.9" y="-38.2" z="0" />
      <position x="109.7" y="-51.5" z="0" />
      <position x="59.7" y="-50.6" z="0" />
      <position x="35.7" y="-50.3" z="0" />
      <position x="24.1" y="-59.1" z="0" />
      <position x="19.7" y="-63.1" z="0" />
      <position x="-0.8" y="-62.4" z="0" />
      <position x="-4.9" y="-58.1" z="0" />
      <position x="-4.7" y="-37.6" z="0" />
      <position x="0.3" y="-32.8" z="0" />
      <position x="20.7" y="-33.6" z="0" />
      <position x="25.4" y="-38.7" z="0" />
      <position x="37.4" y="-46.7" z="0" />
      <position x="87.4" y="-47.6" z="0" />
      <position x="110.4" y="-48" z="0" />
      <position x="119.4" y="-37.8" z="0" />
      <position x="115.9" y="12.1" z="0" />
      <position x="114.3" y="35.1" z="0" />
      <position x="113.2" y="66.1" z="0" />
      <position x="113.2" y="116.1" z="0" />
      <position x="113.2" y="130.1" z="0" />
      <position x="103.5" y="140.3" z="0" />
      <position x="62.6" y="153.5" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="HardBreakRoute_1" type="HardBreakRoute">
        <trigger_point x="-84.9" y="-48" z="0" yaw="1" />
      </scenario>
      <scenario name="SignalizedJunctionLeftTurn_2" type="SignalizedJunctionLeftTurn">
        <trigger_point x="8.2" y="29.5" z="0" yaw="90" />
      </scenario>
      <scenario name="ControlLoss_3" type="ControlLoss">
        <trigger_point x="118.1" y="30.6" z="0" yaw="-86" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="50.7" y="-50.5" z="0" yaw="179" />
      </scenario>
      <scenario name="VehicleTurningRoute_5" type="VehicleTurningRoute">
        <trigger_point x="13.6" y="-30" z="0" yaw="-14.8" />
      </scenario>
      <scenario name="ControlLoss_6" type="ControlLoss">
        <trigger_point x="118.7" y="-27.8" z="0" yaw="94" />
      </scenario>
      <scenario name="VehicleTurningRoute_7" type="VehicleTurningRoute">
        <trigger_point x="113.2" y="115.1" z="0" yaw="90" />
      </scenario>
    </scenarios>
  </route>
  <route id="5" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="63" precipitation="0" precipitation_deposits="50" wetness="0" wind_intensity="10" sun_azimuth_angle="261" sun_altitude_angle="35" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="200.3" y="-130" z="0" />
      <position x="210.4" y="-82.1" z="0" />
      <position x="210" y="-56.1" z="0" />
      <position x="209.1" y="-33.2" z="0" />
      <position x="206.7" y="16.8" z="0" />
      <position x="205.5" y="39.8" z="0" />
      <position x="203.8" y="70.7" z="0" />
      <position x="195.6" y="119.7" z="0" />
      <position x="151.3" y="137.5" z="0" />
      <position x="126.3" y="139.1" z="0" />
      <position x="116.8" y="129.2" z="0" />
      <position x="116.8" y="79.2" z="0" />
      <position x="116.7" y="65.2" z="0" />
      <position x="102.2" y="49.5" z="0" />
      <position x="60.4" y="53.4" z="0" />
      <position x="40.5" y="51.8" z="0" />
      <position x="21.6" y="53.6" z="0" />
      <position x="-2.3" y="54.2" z="0" />
      <position x="-52.3" y="52.1" z="0" />
      <position x="-72" y="54.7" z="0" />
      <position x="-93" y="53.8" z="0" />
      <position x="-117" y="53.2" z="0" />
      <position x="-167" y="53.2" z="0" />
      <position x="-185" y="53.3" z="0" />
      <position x="-201.8" y="70.9" z="0" />
      <position x="-198.6" y="120.6" z="0" />
      <position x="-162.7" y="149.9" z="0" />
      <position x="-112.8" y="151.8" z="0" />
      <position x="-111.8" y="151.8" z="0" />
      <position x="-88.8" y="151.8" z="0" />
      <position x="-43.5" y="168.1" z="0" />
      <position x="-1.2" y="176.8" z="0" />
      <position x="21.8" y="176.8" z="0" />
      <position x="62.4" y="163.7" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ParkedObstacle_1" type="ParkedObstacle">
        <trigger_point x="209" y="-30.2" z="0" yaw="92.9" />
      </scenario>
      <scenario name="HardBreakRoute_2" type="HardBreakRoute">
        <trigger_point x="203.6" y="73.7" z="0" yaw="93.4" />
      </scenario>
      <scenario name="VehicleTurningRoute_3" type="VehicleTurningRoute">
        <trigger_point x="141.3" y="138.3" z="0" yaw="176.8" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_4" type="OppositeVehicleRunningRedLight">
        <trigger_point x="36.6" y="52.2" z="0" yaw="174.6" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_5" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-78" y="54.4" z="0" yaw="-177.5" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="-201.8" y="75.9" z="0" yaw="90" />
      </scenario>
      <scenario name="ControlLoss_7" type="ControlLoss">
        <trigger_point x="-78.8" y="152" z="0" yaw="2.6" />
      </scenario>
    </scenarios>
  </route>
  <route id="6" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="100" precipitation="100" precipitation_deposits="100" wetness="100" wind_intensity="10" sun_azimuth_angle="251" sun_altitude_angle="0" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="118.8" y="-122.5" z="0" />
      <position x="119.8" y="-72.5" z="0" />
      <position x="120" y="-60.5" z="0" />
      <position x="109.2" y="-51.5" z="0" />
      <position x="59.2" y="-50.6" z="0" />
      <position x="36.2" y="-50.2" z="0" />
      <position x="24.4" y="-58.7" z="0" />
      <position x="20.1" y="-62.9" z="0" />
      <position x="11.8" y="-74.6" z="0" />
      <position x="11.8" y="-124.6" z="0" />
      <position x="11.7" y="-144.6" z="0" />
      <position x="-2.5" y="-160.6" z="0" />
      <position x="-52.3" y="-156.1" z="0" />
      <position x="-90.2" y="-152.6" z="0" />
      <position x="-101.8" y="-134.4" z="0" />
      <position x="-101.8" y="-84.4" z="0" />
      <position x="-101.8" y="-61.4" z="0" />
      <position x="-111.8" y="-51.8" z="0" />
      <position x="-161.8" y="-51.8" z="0" />
      <position x="-185.8" y="-51.7" z="0" />
      <position x="-201.8" y="-38" z="0" />
      <position x="-201.8" y="12" z="0" />
      <position x="-201.8" y="41" z="0" />
      <position x="-201.8" y="71" z="0" />
      <position x="-198.6" y="120.7" z="0" />
      <position x="-162.6" y="149.9" z="0" />
      <position x="-112.7" y="151.8" z="0" />
      <position x="-111.7" y="151.7" z="0" />
      <position x="-99.1" y="134.1" z="0" />
      <position x="-101.7" y="84.2" z="0" />
      <position x="-102.4" y="70.2" z="0" />
      <position x="-92.5" y="60.8" z="0" />
      <position x="-42.6" y="63" z="0" />
      <position x="-38.6" y="63.1" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="VehicleTurningRoute_1" type="VehicleTurningRoute">
        <trigger_point x="119.7" y="-75.5" z="0" yaw="88.9" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="11.8" y="-93.6" z="0" yaw="-90" />
      </scenario>
      <scenario name="VehicleTurningRoute_3" type="VehicleTurningRoute">
        <trigger_point x="-75.2" y="-154" z="0" yaw="174.8" />
      </scenario>
      <scenario name="VehicleTurningRoute_4" type="VehicleTurningRoute">
        <trigger_point x="-170.8" y="-51.8" z="0" yaw="180" />
      </scenario>
      <scenario name="OppositeVehicleRunningRedLight_5" type="OppositeVehicleRunningRedLight">
        <trigger_point x="-201.8" y="26" z="0" yaw="90" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="-193.4" y="133.7" z="0" yaw="58.6" />
      </scenario>
      <scenario name="DynamicObjectCrossing_7" type="DynamicObjectCrossing">
        <trigger_point x="-99.8" y="121.1" z="0" yaw="-93" />
      </scenario>
    </scenarios>
  </route>
  <route id="7" town="riverside">
    <weathers>
      <weather route_percentage="0" cloudiness="57" precipitation="0" precipitation_deposits="0" wetness="0" wind_intensity="10" sun_azimuth_angle="278" sun_altitude_angle="-80" fog_density="0" fog_distance="0" />
    </weathers>
    <waypoints>
      <position x="-69.9" y="61.8" z="0" />
      <position x="-19.9" y="64" z="0" />
      <position x="-2" y="64.7" z="0" />
      <position x="8.2" y="75.6" z="0" />
      <position x="8.2" y="125.6" z="0" />
      <position x="8.2" y="160.6" z="0" />
      <position x="-2.3" y="169.8" z="0" />
      <position x="-48.1" y="155" z="0" />
      <position x="-89.9" y="144.8" z="0" />
      <position x="-112.9" y="144.8" z="0" />
      <position x="-162.8" y="142.9" z="0" />
      <position x="-193.5" y="109.7" z="0" />
      <position x="-194.8" y="69.8" z="0" />
      <position x="-194.8" y="39.8" z="0" />
      <position x="-194.8" y="-10.2" z="0" />
      <position x="-194.7" y="-39.2" z="0" />
      <position x="-184.1" y="-48.2" z="0" />
      <position x="-134.1" y="-48.2" z="0" />
      <position x="-111.1" y="-48.2" z="0" />
      <position x="-101.8" y="-37.9" z="0" />
      <position x="-115" y="8.5" z="0" />
      <position x="-106.8" y="40.1" z="0" />
      <position x="-105.9" y="71.1" z="0" />
      <position x="-103.3" y="121" z="0" />
      <position x="-102.5" y="135" z="0" />
      <position x="-112.3" y="144.8" z="0" />
      <position x="-162.2" y="142.9" z="0" />
      <position x="-193.4" y="110.3" z="0" />
      <position x="-194.7" y="69.4" z="0" />
      <position x="-184.1" y="60.2" z="0" />
      <position x="-152.1" y="60.2" z="0" />
    </waypoints>
    <scenarios>
      <scenario name="ControlLoss_1" type="ControlLoss">
        <trigger_point x="8.2" y="83.6" z="0" yaw="90" />
      </scenario>
      <scenario name="DynamicObjectCrossing_2" type="DynamicObjectCrossing">
        <trigger_point x="-28.1" y="167.7" z="0" yaw="-165.4" />
      </scenario>
      <scenario name="HardBreakRoute_3" type="HardBreakRoute">
        <trigger_point x="-146.9" y="144.4" z="0" yaw="-177.5" />
      </scenario>
      <scenario name="DynamicObjectCrossing_4" type="DynamicObjectCrossing">
        <trigger_point x="-194.8" y="26.8" z="0" yaw="-90" />
      </scenario>
      <scenario name="DynamicObjectCrossing_5" type="DynamicObjectCrossing">
        <trigger_point x="-168.1" y="-48.2" z="0" yaw="0" />
      </scenario>
      <scenario name="DynamicObjectCrossing_6" type="DynamicObjectCrossing">
        <trigger_point x="-112.9" y="-7.8" z="0" yaw="122.3" />
      </scenario>
      <scenario name="VehicleTurningRoute_7" type="VehicleTurningRoute">
        <trigger_point x="-103.3" y="120" z="0" yaw="87" />
      </scenario>
    </scenarios>
  </route>
</routes>
